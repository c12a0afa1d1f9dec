// Whether one process is a regular committer: one that, lately, has nearly always been back with
// its next commit soon after the last. Only those are worth waiting for.
#pragma once

#include <bit>
#include <cstdint>

namespace waltune::commit {

class Regularity {
public:
    void released(std::uint64_t now_ns) { released_ns_ = now_ns; }

    // Notes the next commit, which is prompt if it comes within `patience_ns`.
    bool arrives_as_regular(std::uint64_t now_ns, std::uint64_t patience_ns) {
        const bool prompt = released_ns_ != 0 && now_ns - released_ns_ < patience_ns;
        recent_ = static_cast<std::uint8_t>(recent_ << 1 | (prompt ? 1 : 0));
        return std::popcount(recent_) >= prompt_of_eight;
    }

private:
    // Clients that arrive at random, at half of the server's capacity, are prompt half the time.
    static constexpr int prompt_of_eight = 6;

    std::uint64_t released_ns_ = 0;
    std::uint8_t recent_ = 0; // a bit for each of the last eight commits
};

} // namespace waltune::commit
