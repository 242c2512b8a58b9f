#include "methods/jade/free_columns.hpp"

#include <algorithm>

#include "methods/joint_rotation.hpp"
#include "numeric/eigen_step.hpp"
#include "passes/sums/covariance.hpp"

namespace unbraid {
namespace {

constexpr double kShareOfError = 0.05;
constexpr Index kSubsamplePerSignal = 400;

// Γ of an even blend of all directions in `basis`. Its top eigenvector is the most kurtotic source.
template <class Scalar>
Vector<Scalar> natural_start(const Cumulants<Scalar>& cumulants, const Matrix<Scalar>& basis) {
  const Matrix<Scalar> gain = cumulants.of(cumulants.of(multiply<Scalar>(basis, basis.adjoint())));
  return basis * eigh(restrict_to(gain, basis)).vectors.rightCols(1);
}

// Where each step costs passes, most steps are taken on a subsample.
template <class Scalar>
std::optional<Cumulants<Scalar>> rough_cumulants(const Cumulants<Scalar>& cumulants,
                                                 std::uint64_t seed) {
  const Samples& samples = cumulants.samples();
  const Index count = kSubsamplePerSignal * samples.n_signals();
  if (cumulants.is_stored() || samples.size() <= 2 * count) return {};
  const Samples few = samples.subsample(count, seed);
  return Cumulants<Scalar>::from_passes(few, moments(few, Precision::float32).second);
}

template <class Scalar>
void close_jointly(Extraction<Scalar>& extraction, const std::vector<Index>& entries,
                   const Cumulants<Scalar>& cumulants, const Options& options) {
  cumulants.samples().execution().begin("joint sweep");
  const Matrix<Scalar> columns = extraction.columns(Eigen::placeholders::all, entries);
  const auto joint = sweep_jointly(cumulants, columns, jacobi_options(options));
  extraction.columns(Eigen::placeholders::all, entries) =
      multiply<Scalar>(columns, joint.rotation.adjoint());
  const double before = extraction.objective();
  for (const auto [objective, change] : joint.summary.history) {
    extraction.summary.history.push_back({before + (objective - joint.start_objective), change});
  }
  if (extraction.summary.converged()) extraction.summary.stop_reason = joint.summary.stop_reason;
}

}  // namespace

template <class Scalar>
void extract_free(Extraction<Scalar>& extraction, const Samples& samples,
                  const Matrix<Scalar>& starts, const Options& options) {
  std::vector<Index> entries;
  for (Index entry = 0; entry < extraction.columns.cols(); ++entry) {
    if (std::ranges::count(extraction.found, entry) == 0) entries.push_back(entry);
  }
  if (entries.empty()) return;
  samples.execution().begin("cumulants");
  const auto cumulants = Cumulants<Scalar>::for_columns(samples, std::ssize(entries));
  const auto rough = rough_cumulants(cumulants, options.random_state);

  samples.execution().begin("eigen-search");
  const StopReason constrained_stop = extraction.summary.stop_reason;
  const auto limits = SearchLimits::of(options, samples, kShareOfError);
  for (const Index entry : entries) {
    const Matrix<Scalar> basis = extraction.free_space();
    Vector<Scalar> start =
        starts.size() > 0 ? Vector<Scalar>(basis * nearest_in<Scalar>(basis, starts.col(entry)))
                          : natural_start(rough ? *rough : cumulants, basis);
    if (rough && starts.size() == 0) {
      start = climb<Scalar>(*rough, basis, {}, start, SearchLimits::of({}, rough->samples(), 1))
                  .direction;
    }
    extraction.add(entry, climb<Scalar>(cumulants, basis, {}, start, limits), samples);
  }
  if (!options.jade_ae.joint_sweep || entries.size() == 1) return;
  // Where the columns fill the space, the sweep alone decides where they end.
  if (extraction.columns.cols() == samples.n_signals())
    extraction.summary.stop_reason = constrained_stop;
  close_jointly(extraction, entries, cumulants, options);
}

template void extract_free(Extraction<double>&, const Samples&, const Matrix<double>&,
                           const Options&);
template void extract_free(Extraction<Complex>&, const Samples&, const Matrix<Complex>&,
                           const Options&);

}  // namespace unbraid
