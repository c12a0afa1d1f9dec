#include "pg/config.hpp"

extern "C" {
#include "utils/guc_tables.h"
}

namespace waltune::pg {
namespace {

std::span<config_generic* const> all_settings() {
#if PG_VERSION_NUM >= 160000
    int count = 0;
    config_generic** settings = get_guc_variables(&count);
#else
    const int count = GetNumConfigOptions();
    config_generic** settings = get_guc_variables();
#endif
    return {settings, static_cast<std::size_t>(count)};
}

} // namespace

GucSource setting_source(const char* name) {
#if PG_VERSION_NUM >= 160000
    return find_option(name, false, false, ERROR)->source;
#else
    for (const config_generic* setting : all_settings())
        if (pg_strcasecmp(setting->name, name) == 0)
            return setting->source;
    elog(ERROR, "unrecognized configuration parameter \"%s\"", name);
#endif
}

void for_each_placeholder(void (*visit)(const char* name)) {
    for (const config_generic* setting : all_settings())
        if ((setting->flags & GUC_CUSTOM_PLACEHOLDER) != 0)
            visit(setting->name);
}

// A syntax error is the server's to report at the next reload; what parses is used.
ConfigFiles::ConfigFiles() {
    ConfigVariable* last = nullptr;
    ParseConfigFile(ConfigFileName, true, nullptr, 0, 0, DEBUG2, &first_, &last);
    ParseConfigFile(PG_AUTOCONF_FILENAME, false, nullptr, 0, 0, DEBUG2, &first_, &last);
}

const char* ConfigFiles::value_of(const char* name) const {
    const char* value = nullptr;
    for (const ConfigVariable* entry = first_; entry != nullptr; entry = entry->next)
        if (entry->name != nullptr && pg_strcasecmp(entry->name, name) == 0)
            value = entry->value;
    return value;
}

} // namespace waltune::pg
