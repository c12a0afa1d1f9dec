// The two ways in which a command ends early.
#pragma once

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <utility>

#include <fmt/core.h>

namespace bench {

// The first line of the message is the cause; later lines give detail and cure.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;

    int exit_status = 1;
};

// The user sent a signal.  Not an Error, so that nothing records it as a failure.
struct Interrupted {
    int signal;
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
    throw Error(fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
[[noreturn]] void fail_with_errno(fmt::format_string<Args...> format, Args&&... args) {
    const std::string reason = std::strerror(errno);
    throw Error(fmt::format(format, std::forward<Args>(args)...) + ": " + reason);
}

} // namespace bench
