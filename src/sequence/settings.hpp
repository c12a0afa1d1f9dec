// waltune.sequence_logging and waltune.sequence_prelog.
#pragma once

#include "pg/settings.hpp"

namespace waltune::sequence {

enum class Mode : std::uint8_t { prelog, per_fetch, confirmed };

extern pg::Setting sequence_logging;
extern pg::Setting sequence_prelog;

// What a value of waltune.sequence_logging comes to at this server's wal_level.
Mode mode_in_force(Mode asked);

} // namespace waltune::sequence
