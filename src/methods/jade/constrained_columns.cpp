// The highest feasible f often belongs to a blend with a more kurtotic source outside the
// constraint. So each search starts at a surveyed source inside it, with the other sources
// projected out. Only where there is none does it end on the boundary, as a compromise.
#include "methods/jade/constrained_columns.hpp"

#include <algorithm>

#include "methods/jade/survey.hpp"
#include "numeric/eigen_step.hpp"

namespace unbraid {
namespace {

constexpr double kShareOfError = 0.05;
// A source narrowly misses a constraint if its excess is below this share of the worst column's.
constexpr double kNearMiss = 0.25;

template <class Scalar>
class ConstrainedSearch {
 public:
  ConstrainedSearch(const Samples& samples, const std::vector<Quadric<Scalar>>& quadrics,
                    const Options& options)
      : samples_(samples),
        quadrics_(quadrics),
        options_(options),
        extraction_{Matrix<Scalar>::Zero(samples.n_signals(), std::ssize(quadrics))} {}

  Extraction<Scalar> from_starts(const Matrix<Scalar>& starts) {
    for (Index entry = 0; entry < std::ssize(quadrics_); ++entry) {
      if (!quadrics_[entry].constrains()) continue;
      finish(entry, search(entry, extraction_.free_space(),
                           nearest_feasible(entry, starts.col(entry)).direction));
    }
    return extraction_;
  }

  Extraction<Scalar> from_survey() {
    samples_.execution().begin("survey");
    survey_ = survey_sources(samples_, quadrics_, options_);
    if (!survey_.converged) extraction_.summary.stop_reason = StopReason::max_iter;
    samples_.execution().begin("eigen-search");
    for (Index column = 0; column < samples_.n_signals(); ++column) {
      const Index entry = std::ranges::find(survey_.choice, column) - survey_.choice.begin();
      if (entry < std::ssize(quadrics_)) refine_source(entry, column);
    }
    for (Index entry = 0; entry < std::ssize(quadrics_); ++entry) {
      if (quadrics_[entry].constrains() && survey_.choice[entry] == Survey<Scalar>::kNone)
        compromise(entry);
    }
    return extraction_;
  }

 private:
  void refine_source(Index entry, Index column) {
    const auto [start, on_boundary] = nearest_feasible(entry, survey_.columns.col(column));
    // The joint estimate of a pair of sources is better than either one's own.
    const Index n_held = options_.jade_ae.joint_sweep ? samples_.n_signals() : column;
    const Matrix<Scalar> space = space_around(start, sources_before(n_held, column));
    const double kurtosis = survey_.kurtosis(column);
    Climb<Scalar> result{start, {.history = {{kurtosis * kurtosis, 0}}}, kurtosis, on_boundary};
    if (space.cols() > 1) {
      // A search that is drawn to the boundary has left the source for a blend.
      Climb<Scalar> refined = search(entry, space, start, true);
      if (!refined.on_boundary) result = std::move(refined);
    }
    // The columns found before it may have pushed it onto the boundary.
    if (result.on_boundary) extraction_.summary.compromises.push_back(static_cast<int>(entry));
    extraction_.add(entry, result, samples_);
  }

  void compromise(Index entry) {
    const Quadric<Scalar>& quadric = quadrics_[entry];
    const Eigen::VectorXd excess = quadric.excess(survey_.columns);
    std::vector<Index> gaussian;
    for (Index k = 0; k < excess.size(); ++k) {
      if (!survey_.is_source[k]) gaussian.push_back(k);
    }
    Index nearest = survey_.nearest_free_source(excess);
    if (!gaussian.empty() && (nearest < 0 || excess(nearest) > kNearMiss * excess.maxCoeff())) {
      // Cumulants cannot tell Gaussian signals apart, but the constraint can.
      const Matrix<Scalar> space = survey_.columns(Eigen::placeholders::all, gaussian);
      const Vector<Scalar> best = space * quadric.within(space).lowest();
      if (nearest < 0 || quadratic(quadric.form, best) <= 0) {
        const Vector<Scalar> start = nearest_feasible(entry, best).direction;
        return finish(entry, search(entry, start, start), true);
      }
    }
    if (nearest < 0) nearest = 0;
    Matrix<Scalar> ends(samples_.n_signals(), 2);
    ends << nearest_feasible(entry, survey_.columns.col(nearest)).direction,
        survey_.columns.col(nearest);
    finish(entry, search(entry, space_around(ends, sources_before(nearest, nearest)), ends.col(0)));
  }

  void finish(Index entry, const Climb<Scalar>& result, bool is_compromise = false) {
    const Index dimensions = samples_.n_signals() - std::ssize(extraction_.found);
    if (is_compromise || result.on_boundary || !stands_out(result.kurtosis, dimensions, samples_)) {
      extraction_.summary.compromises.push_back(static_cast<int>(entry));
    }
    extraction_.add(entry, result, samples_);
  }

  // The feasible direction nearest to `u` that is orthogonal to the columns found.
  EigenStep<Scalar> nearest_feasible(Index entry, const Vector<Scalar>& u) const {
    const Matrix<Scalar> free = extraction_.free_space();
    const Quadric<Scalar> local = quadrics_[entry].within(free);
    const Vector<Scalar> target = nearest_in(free, u);
    if (quadratic(local.form, target) <= 0) return {free * target};
    const Vector<Scalar> feasible =
        local.feasible_point(cannot_meet(entry) + " once the other components are taken out");
    return {free * eigen_step<Scalar>(target * target.adjoint(), local.form, feasible).direction,
            true};
  }

  // The surveyed sources before `end`, other than `own` and those already taken.
  Matrix<Scalar> sources_before(Index end, Index own) const {
    std::vector<Index> held;
    for (Index k = 0; k < end; ++k) {
      const bool taken =
          std::ranges::any_of(extraction_.found, [&](Index e) { return survey_.choice[e] == k; });
      if (survey_.is_source[k] && k != own && !taken) held.push_back(k);
    }
    return survey_.columns(Eigen::placeholders::all, held);
  }

  // An orthonormal basis of `kept` and all that is orthogonal to `held`, within the free space.
  Matrix<Scalar> space_around(const Matrix<Scalar>& kept, const Matrix<Scalar>& held) const {
    const Matrix<Scalar> free = extraction_.free_space();
    Matrix<Scalar> both(kept.rows(), kept.cols() + held.cols());
    both << kept, held;
    const Index n_listed = std::min(both.cols(), free.cols());
    const Matrix<Scalar> basis =
        complete_basis(multiply<Scalar>(free.adjoint(), both.leftCols(n_listed)));
    std::vector<Index> wanted;
    for (Index k = 0; k < free.cols(); ++k) {
      if (k < kept.cols() || k >= n_listed) wanted.push_back(k);
    }
    return multiply<Scalar>(free, basis(Eigen::placeholders::all, wanted));
  }

  // The cumulants are those of the signals in `space` alone: the others' sampling noise stays out.
  Climb<Scalar> search(Index entry, const Matrix<Scalar>& space, const Vector<Scalar>& start,
                       bool until_boundary = false) const {
    const auto cumulants =
        Cumulants<Scalar>::for_columns(samples_.projected(Matrix<Scalar>(space.adjoint())), 1);
    Climb<Scalar> result =
        climb<Scalar>(cumulants, Matrix<Scalar>::Identity(space.cols(), space.cols()),
                      restrict_to(quadrics_[entry].form, space), nearest_in(space, start),
                      SearchLimits::of(options_, samples_, kShareOfError), until_boundary);
    result.direction = space * result.direction;
    return result;
  }

  const Samples& samples_;
  const std::vector<Quadric<Scalar>>& quadrics_;
  const Options& options_;
  Extraction<Scalar> extraction_;
  Survey<Scalar> survey_;
};

}  // namespace

template <class Scalar>
Extraction<Scalar> extract_constrained(const Samples& samples,
                                       const std::vector<Quadric<Scalar>>& quadrics,
                                       const Matrix<Scalar>& starts, const Options& options) {
  ConstrainedSearch<Scalar> search(samples, quadrics, options);
  return starts.size() > 0 ? search.from_starts(starts) : search.from_survey();
}

template Extraction<double> extract_constrained(const Samples&, const std::vector<Quadric<double>>&,
                                                const Matrix<double>&, const Options&);
template Extraction<Complex> extract_constrained(const Samples&,
                                                 const std::vector<Quadric<Complex>>&,
                                                 const Matrix<Complex>&, const Options&);

}  // namespace unbraid
