#include "model/separate.hpp"

#include <algorithm>
#include <numeric>

#include "methods/method.hpp"
#include "numeric/dense.hpp"
#include "numeric/require.hpp"
#include "whitening/channel_statistics.hpp"
#include "whitening/whitening.hpp"

namespace unbraid {
namespace {

// Of the Gram matrix of unit rows: below this, some rows are combinations of the others.
constexpr double kSingularStart = 1e-13;

template <class Scalar>
Matrix<Scalar> whitened_start(const Options& options, const Whitening<Scalar>& whitening) {
  const Matrix<Complex>& given = options.initial_components;
  if (given.size() == 0) return {};
  const Index n_components =
      options.constraints.empty() ? whitening.forward.rows() : std::ssize(options.constraints);
  require(given.rows() == n_components, "initial_components has ", given.rows(),
          " rows, but needs one for each of the ", n_components, " components");
  Matrix<Scalar> start;
  if constexpr (kIsComplex<Scalar>) {
    start = multiply(given, whitening.backward);
  } else {
    start = multiply<double>(given.real(), whitening.backward);
  }
  start = reciprocal(start.rowwise().stableNorm()).asDiagonal() * start;
  require(eigh(multiply<Scalar>(start, start.adjoint())).values(0) > kSingularStart,
          "initial_components is singular: its rows must give linearly independent signals");
  return start;
}

// The unconstrained components by falling variance, in the places that the others leave.
std::vector<Index> component_order(const Eigen::VectorXd& variance,
                                   const std::vector<Constraint>& constraints) {
  std::vector<Index> order(variance.size());
  std::ranges::iota(order, 0);
  std::vector<Index> places = order;
  std::erase_if(places, [&](Index k) {
    return k < std::ssize(constraints) && !std::holds_alternative<Unconstrained>(constraints[k]);
  });
  std::vector<Index> ranked = places;
  std::ranges::stable_sort(ranked, std::greater{}, [&](Index k) { return variance(k); });
  for (std::size_t i = 0; i < places.size(); ++i) order[places[i]] = ranked[i];
  return order;
}

template <class Scalar>
BasicModel<Scalar> assemble(Solution<Scalar> solution, const Whitening<Scalar>& whitening,
                            const std::vector<Constraint>& constraints) {
  // With y = V z and white z: Cov(y) = V Vᴴ and Cov(x, y) = Cov(x, z) Vᴴ.
  const Matrix<Scalar> unit = solution.unmixing.rowwise().normalized();
  const Matrix<Scalar> dual =
      unit.rows() == unit.cols()
          ? inverse(unit)
          : Matrix<Scalar>(solve(multiply<Scalar>(unit, unit.adjoint()), unit).adjoint());
  if (!dual.allFinite()) throw std::runtime_error("the method ended on a singular unmixing matrix");
  Matrix<Scalar> components = multiply(unit, whitening.forward);
  Matrix<Scalar> mixing = multiply(whitening.backward, dual);

  Eigen::VectorXd variance(unit.rows());
  for (Index k = 0; k < unit.rows(); ++k) {
    const Vector<Scalar> pattern = whitening.weights.asDiagonal() * mixing.col(k);
    variance(k) = pattern.squaredNorm();
    const Scalar phase = aligning_phase(pattern);
    mixing.col(k) *= phase;
    components.row(k) *= Eigen::numext::conj(phase);
  }

  const std::vector<Index> order = component_order(variance, constraints);
  for (int& component : solution.summary.compromises) {
    component = static_cast<int>(std::ranges::find(order, component) - order.begin());
  }
  std::ranges::sort(solution.summary.compromises);
  std::vector<std::string> source_models;
  for (const Index k : order) source_models.push_back(solution.source_models[k]);
  return {.components = components(order, Eigen::placeholders::all),
          .mixing = mixing(Eigen::placeholders::all, order),
          .mean = whitening.mean,
          .explained_variance_ratio = variance(order),
          .rank = whitening.rank,
          .summary = std::move(solution.summary),
          .source_models = std::move(source_models)};
}

}  // namespace

template <class Scalar>
BasicModel<Scalar> separate(const SampleStream& x, const Whitening<Scalar>& whitening,
                            Method method, const Options& options, Execution& execution) {
  require(std::ssize(options.constraints) <= whitening.forward.rows(), "there are ",
          options.constraints.size(), " constraints, but the space searched has only ",
          whitening.forward.rows(), " components");

  const Problem<Scalar> problem{
      .samples = unmixed(x, whitening.mean, whitening.forward, whitening.backward, execution),
      .dewhitening = whitening.backward,
      .start = whitened_start(options, whitening),
      .options = options};
  execution.begin("separating");
  return assemble(run_method(method, problem), whitening, options.constraints);
}

template <class Scalar>
BasicModel<Scalar> restated(BasicModel<Scalar> model, const SampleStream& x, Execution& execution) {
  const Whitening<Scalar> whitening = whiten<Scalar>(x, {}, execution);
  return assemble<Scalar>({multiply(model.components, whitening.backward), std::move(model.summary),
                           std::move(model.source_models)},
                          whitening, {});
}

template Model separate(const SampleStream&, const Whitening<double>&, Method, const Options&,
                        Execution&);
template ComplexModel separate(const SampleStream&, const Whitening<Complex>&, Method,
                               const Options&, Execution&);
template Model restated(Model, const SampleStream&, Execution&);
template ComplexModel restated(ComplexModel, const SampleStream&, Execution&);

}  // namespace unbraid
