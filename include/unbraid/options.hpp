// The options of a fit.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unbraid/constraints.hpp>
#include <unbraid/method_options.hpp>
#include <unbraid/progress.hpp>
#include <unbraid/types.hpp>
#include <variant>
#include <vector>

namespace unbraid {

/// As many components as the data's numerical rank.
struct NumericalRank {};
/// The fewest principal components that hold this share of the variance.
struct VarianceShare {
  double share = 0.99;
};
/// The sources above the noise floor, by minimum description length.
struct Mdl {};

using ComponentCount = std::variant<NumericalRank, Index, VarianceShare, Mdl>;

struct Options {
  Method method = Method::automatic;
  /// With constraints, the dimension of the space searched.
  ComponentCount n_components = NumericalRank{};
  /// One component an entry, in this order.
  std::vector<Constraint> constraints = {};
  /// Unset means the method's own default, for both.
  std::optional<int> max_iter = {};
  std::optional<double> tol = {};

  NlexpOptions nlexp = {};
  JadeAeOptions jade_ae = {};
  FastIcaOptions fastica = {};
  InfomaxOptions infomax = {};
  SobiOptions sobi = {};
  TemporalOptions temporal = {};

  /// Components × channels to start from, in place of the method's own start. Empty for none.
  Matrix<Complex> initial_components = {};
  /// False takes the data as centred and white already.
  bool whiten = true;
  /// 0 means OpenMP's default. The result does not depend on it.
  int n_threads = 0;
  std::uint64_t random_state = 0;
  ProgressCallback progress = {};

  /// How much each sample counts; empty for all alike. A weight of zero leaves the sample out,
  /// whatever it holds, and makes a break there.
  Eigen::VectorXd sample_weight = {};
  /// The samples at which a new run or trial begins. No filter or frame reaches across one.
  std::vector<Index> breaks = {};
};

using ParameterValue =
    std::variant<bool, double, std::string, std::vector<double>, std::vector<std::string>>;

/// Sets a field of `options.method`'s own options by name, for front ends.
void set_method_parameter(Options& options, std::string_view name, const ParameterValue& value);

}  // namespace unbraid
