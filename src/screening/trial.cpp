#include "screening/trial.hpp"

#include <cmath>
#include <optional>

#include "methods/adaptive/negentropy.hpp"
#include "methods/unified/unified.hpp"
#include "numeric/dense.hpp"
#include "screening/rough_fit.hpp"

namespace unbraid {
namespace {

// An artefact that recurs, and costs the many sources less than this share of their structure is
// worth its component.
constexpr double kSlightLoss = 0.1;
// More than the chance overlap of a few events gives two outputs.
constexpr double kSharedCorrelation = 0.5;
// So many stretches in each direction are the habit of a source, and no accident.
constexpr Index kManyEvents = 4;

/// In nats: what the model of each component saves on the gauge's sample.
template <class Scalar>
Eigen::VectorXd structure(const Gauge<Scalar>& gauge, const Matrix<Scalar>& components) {
  const Index n = gauge.whitening().rank;
  const Matrix<Scalar> identity = Matrix<Scalar>::Identity(std::min(components.rows(), n), n);
  const Samples outputs = gauge.turned(components).outputs(false);
  Eigen::VectorXd nats(identity.rows());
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
  const Eigen::VectorXd best = structure(rest, *cautious);
  if (best.sum() < parameters) return {};

  // Stretches that get no component of their own go in any case, and must not spoil this fit.
  Gauge<Scalar> gauge = with;
  std::optional<Matrix<Scalar>> generous;
  Index n_events = 0;
  for (int round = 0; round < 2; ++round) {
    generous = rough_fit(gauge, method, options);
    if (!generous || gauge.whitening().rank < rest.whitening().rank) return accused;
    gauge = gauge.turned(*generous);
    const Spans foreign = loud_stretches(with.sample(), gauge).spans;
    n_events = std::ssize(accused.spans) - std::ssize(foreign);
    const SharedStream kept = without(with.sample(), foreign, with.execution());
    if (round > 0 || kept == with.sample()) break;
    gauge = Gauge<Scalar>(in_memory(kept), with.in_order(), with.execution());
    if (rest.greatest_rise(gauge.whitening()) < kFilling) return accused;
  }

  // A source of the stretches leaves the other outputs as they were. An artefact that takes a real
  // source's place spreads that source over them.
  const auto on = [](const Gauge<Scalar>& part, const Matrix<Scalar>& components) {
    return multiply(components, part.whitening().backward);
  };
  const Eigen::ArrayXd rises = on(gauge, *generous).rowwise().squaredNorm().array() /
                               on(rest, *generous).rowwise().squaredNorm().array();
  const Eigen::MatrixXd likeness =
      multiply<Scalar>(on(rest, *generous), on(rest, *cautious).rowwise().normalized().adjoint())
          .cwiseAbs();
  const auto n_rest = static_cast<double>(rest.sample()->n_samples());
  const double n_disputed = static_cast<double>(gauge.sample()->n_samples()) - n_rest;
  const Eigen::VectorXd scales = on(gauge, *generous).rowwise().norm().cwiseInverse();
  const auto covariance = [&](const Gauge<Scalar>& part) {
    const Matrix<Scalar> rows = scales.asDiagonal() * on(part, *generous);
    return multiply<Scalar>(rows, rows.adjoint());
  };
  Eigen::MatrixXd shared =
      (covariance(gauge) - n_rest / (n_rest + n_disputed) * covariance(rest)).cwiseAbs();
  shared.diagonal().setZero();
  // A model of time may ride out the stretches in several outputs, and give them none of their own.
  if (shared.maxCoeff() > kSharedCorrelation) return accused;

  const Eigen::VectorXd kept = structure(rest, *generous);
  Eigen::ArrayXd before(kept.size());
  for (Index i = 0; i < kept.size(); ++i) {
    Index match = 0;
    likeness.row(i).maxCoeff(&match);
    before(i) = best(match);
  }
  const Eigen::ArrayXd losses = before - kept.array();
  const Eigen::ArrayXd others = (rises <= kFilling).cast<double>();
  const bool recur = n_events >= kManyEvents * (rises > kFilling).count();
  if ((others * before).sum() > parameters) {
    const double bearable = recur ? kSlightLoss : 0;
    if ((others * losses).sum() >
        std::max(bearable * (others * before).sum(), others.mean() * parameters))
      return accused;
  } else if (!recur &&
             losses.sum() > parameters + n_disputed * worth_of(x, accused.spans, rest, *generous)) {
    // With no other outputs to go by, what the rest holds may be the small events of these sources.
    return accused;
  }
  const LoudStretches foreign = loud_stretches(x, gauge);
  return {intersection(accused.spans, foreign.spans, x->n_samples()),
          std::min(accused.n_far, foreign.n_far)};
}

template LoudStretches put_on_trial(const SharedStream&, const LoudStretches&, const Gauge<double>&,
                                    const Gauge<double>&, const Options&);
template LoudStretches put_on_trial(const SharedStream&, const LoudStretches&,
                                    const Gauge<Complex>&, const Gauge<Complex>&, const Options&);

}  // namespace unbraid
