#include "run/traces.hpp"

#include <algorithm>
#include <cctype>

#include "support/error.hpp"
#include "support/files.hpp"

namespace bench {
namespace {

bool starts_with_digit(const std::string& text) {
    return !text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) != 0;
}

// A name that holds from one build to the next: no address, and no ".part.0" or "@GLIBC".
std::string stable_name(const std::string& symbol, const std::string& object) {
    if (!symbol.empty() && !symbol.starts_with("0x") && symbol != unknown_function)
        return replace_all(symbol.substr(0, symbol.find_first_of(".@", 1)), ";", ",");
    if (object.starts_with('/'))
        return '[' + replace_all(name_of(object), ";", ",") + ']';
    return object.starts_with('[') ? object : unknown_function;
}

// "55d0c1 XLogInsert (/usr/bin/postgres)"
std::string name_of_frame(const std::string& frame) {
    const size_t symbol = frame.find(' ');
    const size_t object = std::min(frame.find(" (/"), frame.rfind(" ("));
    if (object == std::string::npos || object <= symbol)
        return unknown_function;
    return stable_name(frame.substr(symbol + 1, object - symbol - 1),
                       frame.substr(object + 2, frame.size() - object - 3));
}

// `frames` begin with the callee.
std::string folded(Strings frames) {
    // Every process of the server begins in the same way.
    for (const char* common : {"PostmasterMain", "ServerLoop", "postmaster_child_launch"})
        if (const auto at = std::find(frames.begin(), frames.end(), common); at != frames.begin())
            frames.erase(at, frames.end());
    while (frames.size() > 1 && frames.back() == unknown_function)
        frames.pop_back();
    std::reverse(frames.begin(), frames.end());
    return frames.empty() ? unknown_function : join(frames, ";");
}

} // namespace

void add_callgrind_dump(Figures& functions, std::string_view dump) {
    // A process that still runs has an empty file for its last dump.
    if (!dump.empty() && !contains(dump, "\ntotals:"))
        fail("callgrind's counts are cut short\nCheck that the temporary folder has room.");
    std::string object;
    std::string function = unknown_function;
    bool is_call = false;
    for (const std::string& line : split(dump, '\n')) {
        if (line.starts_with("ob="))
            object = line.substr(3);
        else if (line.starts_with("fn="))
            function = stable_name(line.substr(3), object);
        else if (starts_with_digit(line) && !is_call && contains(line, " "))
            functions[function] += std::strtod(line.c_str() + line.find(' '), nullptr);
        // The line after this one repeats what the callee has spent.
        is_call = line.starts_with("calls=");
    }
}

Figures fold_perf_script(std::string_view script) {
    Figures stacks;
    Strings frames;
    double period = 0;
    const auto end_sample = [&] {
        if (period > 0)
            stacks[folded(frames)] += period;
        frames.clear();
        period = 0;
    };
    for (const std::string& line : split(script, '\n')) {
        const std::string text = trim(line);
        if (line.starts_with('\t')) {
            frames.push_back(name_of_frame(text));
            continue;
        }
        end_sample();
        period = starts_with_digit(text) ? std::strtod(text.c_str(), nullptr) : 0;
        // Without call stacks, the function stands on the sample's own line.
        if (contains(text, " "))
            frames.push_back(name_of_frame(trim(text.substr(text.find(' ')))));
    }
    end_sample();
    return stacks;
}

PerfCount read_perf_stat(std::string_view text) {
    enum Field { count, unit, event, time, percent };
    PerfCount total;
    for (const std::string& line : split(text, '\n')) {
        const Strings fields = split(line, ',');
        if (fields.size() > percent && starts_with_digit(fields[count])) {
            total.count += std::strtod(fields[count].c_str(), nullptr);
            total.percent_of_time += std::strtod(fields[percent].c_str(), nullptr);
        }
    }
    return total;
}

} // namespace bench
