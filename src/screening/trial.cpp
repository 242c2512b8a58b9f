#include "screening/trial.hpp"

#include <cmath>

#include "methods/adaptive/negentropy.hpp"
#include "methods/unified/unified.hpp"
#include "numeric/assignment.hpp"
#include "numeric/dense.hpp"
#include "screening/rough_fit.hpp"

namespace unbraid {
namespace {

// An artefact that recurs, and costs the many sources less than this share of their structure, is
// worth its component.
constexpr double kSlightLoss = 0.1;
// More than the chance overlap of a few events gives two outputs.
constexpr double kSharedCorrelation = 0.5;
// So many stretches in each direction are the habit of a source, and no accident.
constexpr Index kManyEvents = 3;
// Stretches with this share of their power in a few outputs come from one place.
constexpr double kOwnShare = 0.9;
constexpr int kMostRounds = 3;

/// In nats: what the model of each component saves on the gauge's sample.
template <class Scalar>
Eigen::ArrayXd structure(const Gauge<Scalar>& gauge, const Matrix<Scalar>& components) {
  const Index n = gauge.whitening().rank;
  const Matrix<Scalar> identity = Matrix<Scalar>::Identity(std::min(components.rows(), n), n);
  const Samples outputs = gauge.turned(components).outputs(false);
  Eigen::ArrayXd nats(identity.rows());
  if (gauge.in_order()) {
    nats = structure_of(outputs.projected(identity), gauge.taps());
  } else {
    for (Index i = 0; i < nats.size(); ++i)
      nats(i) = negentropy(outputs.projected(Matrix<Scalar>(identity.row(i))));
  }
  return static_cast<double>(outputs.size()) * nats;
}

/// What the models of these components save on the stretches, in nats a sample. At most 1, since a
/// loud event is easy to describe whether or not it is a source's.
template <class Scalar>
double worth_of(const SharedStream& x, const Spans& stretches, const Gauge<Scalar>& like,
                const Matrix<Scalar>& components) {
  const SharedStream held = in_memory(only(x, some_of(stretches, *x)));
  if (!is_long_enough(held->n_samples(), *held) ||
      rank_of(*held, like.execution()) < components.rows())
    return 1;
  const Gauge<Scalar> gauge(held, like.in_order(), like.execution());
  return std::min(structure(gauge, components).sum() / static_cast<double>(held->n_samples()), 1.0);
}

/// A fit with the stretches, against a fit without them, on the samples that both have seen.
struct Comparison {
  /// For each output of the first: whether the stretches fill it; the structure of the second's
  /// output that is most like it; and how much less it has itself.
  Eigen::ArrayX<bool> is_filled;
  Eigen::ArrayXd before, losses;
  double n_disputed = 0;
  /// The largest correlation that the stretches give two outputs.
  double shared = 0;
  /// The share of the power that they add which is in the filled outputs.
  double concentration = 0;

  [[nodiscard]] double of_others(const Eigen::ArrayXd& nats) const {
    return is_filled.select(0, nats).sum();
  }
};

template <class Scalar>
Comparison compare(const Gauge<Scalar>& with, const Matrix<Scalar>& generous,
                   const Gauge<Scalar>& rest, const Matrix<Scalar>& cautious,
                   const Eigen::ArrayXd& best) {
  const Matrix<Scalar> on_with = multiply(generous, with.whitening().backward);
  const Eigen::VectorXd scales = on_with.rowwise().norm().cwiseInverse();
  const Matrix<Scalar> loud = scales.asDiagonal() * on_with;
  const Matrix<Scalar> quiet = scales.asDiagonal() * multiply(generous, rest.whitening().backward);
  const auto n_with = static_cast<double>(with.sample()->n_samples());
  const auto n_rest = static_cast<double>(rest.sample()->n_samples());
  Eigen::MatrixXd shared = (multiply<Scalar>(loud, loud.adjoint()) -
                            n_rest / n_with * multiply<Scalar>(quiet, quiet.adjoint()))
                               .cwiseAbs();
  shared.diagonal().setZero();

  const Eigen::MatrixXd likeness =
      multiply<Scalar>(
          quiet, multiply(cautious, rest.whitening().backward).rowwise().normalized().adjoint())
          .cwiseAbs();
  const std::vector<Index> matches = best_assignment(likeness);
  const Eigen::ArrayXd before = Eigen::ArrayXd::NullaryExpr(
      generous.rows(), [&](Index i) { return matches[i] < 0 ? 0 : best(matches[i]); });
  const Eigen::ArrayXd rises = quiet.rowwise().squaredNorm().cwiseInverse();
  const Eigen::ArrayXd added = (rises - 1).max(0);
  return {.is_filled = rises > kFilling,
          .before = before,
          .losses = before - structure(rest, generous),
          .n_disputed = n_with - n_rest,
          .shared = shared.maxCoeff(),
          .concentration = (rises > kFilling).select(added, 0).sum() / added.sum()};
}

}  // namespace

template <class Scalar>
LoudStretches put_on_trial(const SharedStream& x, const LoudStretches& accused,
                           const Gauge<Scalar>& with, const Gauge<Scalar>& rest,
                           const Options& options) {
  const Method method = with.in_order() ? Method::unified : Method::adaptive;
  // The stretches may be all there is to find.
  const auto cautious = rough_fit(rest, method, options);
  if (!cautious) return {};
  const auto n = static_cast<double>(cautious->rows());
  const double parameters = n * n / 2 * std::log(static_cast<double>(rest.sample()->n_samples()));
  const Eigen::ArrayXd best = structure(rest, *cautious);
  if (best.sum() < parameters) return {};

  // Stretches that fill no outputs of their own go in any case, and must not spoil the next round.
  Gauge<Scalar> gauge = with;
  LoudStretches foreign;
  Index n_events = std::ssize(accused.spans);
  for (int round = 0; round < kMostRounds; ++round) {
    const auto generous = rough_fit(gauge, method, options);
    if (!generous || gauge.whitening().rank < rest.whitening().rank) return accused;
    const Comparison found = compare(gauge, *generous, rest, *cautious, best);
    const bool recur = n_events >= kManyEvents * found.is_filled.count();
    // A model of time may ride out the stretches in several outputs, and give them none of their
    // own.
    bool are_sources = found.shared < kSharedCorrelation;
    const bool has_others = found.of_others(found.before) > parameters;
    if (has_others) {
      // Sources of the stretches leave the other outputs as they were. An artefact that takes a
      // real source's place spreads that source over them.
      const double by_chance = parameters * static_cast<double>((!found.is_filled).count()) / n;
      // What comes back half of the time is the recording, whatever it costs.
      const double share = found.n_disputed / static_cast<double>(gauge.sample()->n_samples());
      const double bearable = kSlightLoss + std::pow(2 * share, 4);
      are_sources = are_sources &&
                    found.of_others(found.losses) <
                        std::max(recur ? bearable * found.of_others(found.before) : 0, by_chance);
      // One source may fill several outputs at once, as a heart does.
      if (are_sources && recur && round == 0 && found.concentration > kOwnShare &&
          2 * found.is_filled.count() <= generous->rows())
        return {};
    }

    gauge = gauge.turned(*generous);
    const Spans spans = loud_stretches(with.sample(), gauge).spans;
    const SharedStream kept =
        round + 1 < kMostRounds ? without(with.sample(), spans, with.execution()) : with.sample();
    if (kept != with.sample()) {
      gauge = Gauge<Scalar>(in_memory(kept), with.in_order(), with.execution());
      if (rest.greatest_rise(gauge.whitening()) < kFilling) return accused;
      n_events -= std::ssize(spans);
      continue;
    }
    // With no other outputs to go by, what the rest holds may be the small events of these sources.
    if (!has_others && !recur) {
      are_sources = are_sources &&
                    found.losses.sum() <
                        parameters + found.n_disputed * worth_of(x, accused.spans, rest, *generous);
    }
    if (!are_sources) return accused;
    foreign = loud_stretches(x, gauge);
    break;
  }
  return {intersection(accused.spans, foreign.spans, x->n_samples()),
          std::min(accused.n_far, foreign.n_far)};
}

template LoudStretches put_on_trial(const SharedStream&, const LoudStretches&, const Gauge<double>&,
                                    const Gauge<double>&, const Options&);
template LoudStretches put_on_trial(const SharedStream&, const LoudStretches&,
                                    const Gauge<Complex>&, const Gauge<Complex>&, const Options&);

}  // namespace unbraid
