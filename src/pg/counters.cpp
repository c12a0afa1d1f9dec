#include "pg/counters.hpp"

#include "pg/registry.hpp"

extern "C" {
#include "utils/timestamp.h"
}

namespace waltune::pg {
namespace {
Registry<Resetter> added;
}

void add_resetter(const Resetter& resetter) { added.add(resetter); }

std::span<const Resetter> resetters() { return added.all(); }

TimestampTz current_timestamp() { return GetCurrentTimestamp(); }

} // namespace waltune::pg
