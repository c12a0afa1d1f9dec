#include "advice/model/advice.hpp"

#include <cinttypes>
#include <cstdarg>
#include <cstdio>
#include <cstring>

namespace waltune::advice::model {

Advice& Advice::say(const char* format, ...) {
    std::size_t used = std::strlen(reason.data());
    if (used > 0 && used + 1 < reason.size())
        reason[used++] = ' ';
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(reason.data() + used, reason.size() - used, format, arguments);
    va_end(arguments);
    return *this;
}

Advice& Advice::change_to(const char* value) {
    std::snprintf(recommended.data(), recommended.size(), "%s", value);
    return *this;
}

Advice& Advice::change_to(std::int64_t value, const char* unit) {
    std::snprintf(recommended.data(), recommended.size(), "%" PRId64 "%s", value, unit);
    return *this;
}

Advice& Advice::change_to_size(std::int64_t kilobytes) {
    constexpr std::int64_t megabyte = 1024;
    constexpr std::int64_t gigabyte = 1024 * megabyte;

    if (kilobytes % gigabyte == 0)
        return change_to(kilobytes / gigabyte, "GB");
    if (kilobytes % megabyte == 0)
        return change_to(kilobytes / megabyte, "MB");
    return change_to(kilobytes, "kB");
}

} // namespace waltune::advice::model
