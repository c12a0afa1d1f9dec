// A fixed list that the parts fill while the library loads.
#pragma once

#include "pg/server.hpp"

namespace waltune::pg {

template <typename Entry> class Registry {
public:
    void add(const Entry& entry) {
        if (count_ == entries_.size())
            elog(ERROR, "pg_waltune has too many entries in a registry");
        entries_[count_++] = entry;
    }

    std::span<const Entry> all() const { return {entries_.data(), count_}; }

private:
    std::array<Entry, 32> entries_{};
    std::size_t count_ = 0;
};

} // namespace waltune::pg
