#include "pg/patch.hpp"

#include <dlfcn.h>

namespace waltune::pg {

void PatchInfo::look_up() const {
    looked_up_ = true;
    void* address = dlsym(RTLD_DEFAULT, symbol_);
    if (address == nullptr)
        return;
    found_version_ = *static_cast<const std::uint32_t*>(address);
    if (found_version_ == version_)
        usable_ = address;
}

const char* PatchInfo::problem() const {
    if (found_version_.has_value())
        return psprintf("The server has interface version %u of the patch \"%s\", and this library "
                        "needs version %u.",
                        *found_version_, name_, version_);
    return psprintf("The server was built without the patch \"%s\".", name_);
}

const char* PatchInfo::cure() const {
    if (found_version_.has_value())
        return "Build the server and the library from the same release of pg_waltune.";
    return "Use a server built with pg_waltune's patches; \"make server\" builds one.";
}

} // namespace waltune::pg
