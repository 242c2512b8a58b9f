// Every kind of pass by name, so that another process can rebuild one from plain data.
#include <stdexcept>
#include <string_view>

#include "passes/pass.hpp"

namespace unbraid {

using PassMaker = std::unique_ptr<Pass>(const PassSpec& spec, Index rows);

// Each is defined in its own file under sums/.
PassMaker make_change_pass;
PassMaker make_loudness_pass;
PassMaker make_covariance_pass;
PassMaker make_expansion_gradient_pass;
PassMaker make_expansion_moments_pass;
PassMaker make_histogram_pass;
PassMaker make_one_unit_pass;
PassMaker make_score_pass;
PassMaker make_band_moment_pass;
PassMaker make_companion_moment_pass;
PassMaker make_cube_moment_pass;
PassMaker make_weighted_moment_pass;
PassMaker make_score_products_pass;
PassMaker make_fourth_moment_pass;
PassMaker make_lagged_covariance_pass;
PassMaker make_autocovariance_pass;
PassMaker make_innovation_score_pass;

namespace {

struct Entry {
  std::string_view kind;
  PassMaker* make;
};

// clang-format off
constexpr Entry kPasses[] = {
    {"expansion-gradient", make_expansion_gradient_pass},
    {"expansion-moments", make_expansion_moments_pass},
    {"changes", make_change_pass},
    {"loudness", make_loudness_pass},
    {"histogram", make_histogram_pass},
    {"one-unit", make_one_unit_pass},
    {"score", make_score_pass},
    {"covariance", make_covariance_pass},
    {"band-moments", make_band_moment_pass},
    {"companion-moments", make_companion_moment_pass},
    {"cube-moments", make_cube_moment_pass},
    {"weighted-moments", make_weighted_moment_pass},
    {"score-products", make_score_products_pass},
    {"fourth-moments", make_fourth_moment_pass},
    {"lagged-covariance", make_lagged_covariance_pass},
    {"autocovariance", make_autocovariance_pass},
    {"innovation-score", make_innovation_score_pass},
};
// clang-format on

}  // namespace

std::unique_ptr<Pass> make_pass(const PassSpec& spec, Index rows) {
  for (const Entry& entry : kPasses) {
    if (entry.kind == spec.kind) return entry.make(spec, rows);
  }
  throw std::logic_error("unknown pass " + spec.kind);
}

void Pass::add(const Tile<float>& /*tile*/, Scratch& /*scratch*/, double* /*sums*/) const {
  throw std::logic_error("this pass takes tiles of double");
}

void Pass::add(const Tile<double>& /*tile*/, Scratch& /*scratch*/, double* /*sums*/) const {
  throw std::logic_error("this pass takes tiles of float");
}

}  // namespace unbraid
