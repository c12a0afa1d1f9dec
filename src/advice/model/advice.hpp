// One row of waltune.advise().
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace waltune::advice::model {

struct Advice {
    explicit Advice(const char* setting) : setting(setting) {}

    bool is_change() const { return recommended[0] != '\0'; }

    // Adds a sentence to the reason.
    Advice& say(const char* format, ...) __attribute__((format(__printf__, 2, 3)));
    // For where the evidence is missing, is within noise, or supports the present value.
    Advice& keep() { return say("No change is advised."); }

    Advice& change_to(const char* value);
    Advice& change_to(std::int64_t value, const char* unit = "");
    // Spelt as SHOW will spell it.
    Advice& change_to_size(std::int64_t kilobytes);

    const char* setting;
    // Empty for no change.
    std::array<char, 32> recommended{};
    std::array<char, 1024> reason{};
};

constexpr const char* on_or_off(bool value) { return value ? "on" : "off"; }

} // namespace waltune::advice::model
