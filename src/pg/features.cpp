#include "pg/features.hpp"

#include "pg/registry.hpp"

namespace waltune::pg {
namespace {
Registry<Feature> added;
}

void add_feature(const Feature& feature) { added.add(feature); }

std::span<const Feature> features() { return added.all(); }

} // namespace waltune::pg
