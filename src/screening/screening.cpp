#include "screening/screening.hpp"

#include "methods/unified/shared_memory.hpp"
#include "numeric/dense.hpp"
#include "passes/scalar_rows.hpp"
#include "passes/sums/covariance.hpp"
#include "screening/level.hpp"
#include "screening/pauses.hpp"
#include "screening/silence.hpp"
#include "screening/trial.hpp"
#include "whitening/blocks.hpp"
#include "whitening/data_checks.hpp"

namespace unbraid {
namespace {

// Large glitches hide smaller ones, which show once the rest is whitened again.
constexpr int kMostLayers = 6;
constexpr double kSettledRise = 1.5;

SharedStream sample_of(const SharedStream& x) { return in_memory(only(x, sampled_runs(*x))); }

template <class Scalar>
std::optional<Gauge<Scalar>> gauge_of(const SharedStream& sample, bool in_order,
                                      Execution& execution) {
  if (!is_long_enough(sample->n_samples(), *sample)) return std::nullopt;
  try {
    return Gauge<Scalar>(in_memory(sample), in_order, execution);
  } catch (const NoSignal&) {
    return std::nullopt;
  }
}

/// The gauge of the sample without anything loud, as far as that keeps its rank.
template <class Scalar>
Gauge<Scalar> quiet_gauge(const Gauge<Scalar>& all) {
  const Index size = all.sample()->n_samples();
  Gauge<Scalar> gauge = all;
  Spans loud;
  for (int layer = 0; layer < kMostLayers; ++layer) {
    const Index before = length_of(loud);
    loud.append_range(loud_stretches(all.sample(), gauge).every);
    loud = merged(std::move(loud), size);
    if (length_of(loud) == before) break;
    const auto quiet = gauge_of<Scalar>(only(all.sample(), complement(loud, size)), all.in_order(),
                                        all.execution());
    if (!quiet || quiet->whitening().rank < gauge.whitening().rank) break;
    if (quiet->greatest_rise(std::exchange(gauge, *quiet).whitening()) < kSettledRise) break;
  }
  return gauge;
}

/// Whether these stretches of `x` would fill one of the gauge's directions.
template <class Scalar>
bool fill_a_direction(const SharedStream& x, const Spans& stretches, const Gauge<Scalar>& quiet) {
  const SharedStream held = in_memory(only(x, some_of(stretches, *x)));
  const Eigen::MatrixXd second = moments(quiet.outputs_of(*held, false), Precision::float64).second;
  const double share =
      static_cast<double>(length_of(stretches)) / static_cast<double>(x->n_samples());
  return !(1 + share * eigh(of_signals<Scalar>(second)).values.maxCoeff() < kFilling);
}

/// Those of the loud stretches that hold no source worth a component.
template <class Scalar>
LoudStretches unless_sources(const SharedStream& x, const LoudStretches& accused,
                             const Gauge<Scalar>& quiet, const Options& options) {
  const Index size = x->n_samples();
  Spans runs = sampled_runs(*x);
  runs.append_range(some_of(accused.spans, *x));
  runs = merged(std::move(runs), size);
  const auto gauge = [&](const Spans& spans) {
    return gauge_of<Scalar>(only(x, spans), quiet.in_order(), quiet.execution());
  };
  const auto with = gauge(runs);
  const auto rest = gauge(intersection(runs, complement(accused.spans, size), size));
  if (!with || !rest || rest->whitening().rank < with->whitening().rank) return {};
  return put_on_trial(x, accused, *with, *rest, options);
}

/// The whitening of all of `x`, if that shows nothing which the gauge's sample lacks.
template <class Scalar>
std::optional<Whitening<Scalar>> unsurprising_whitening(const SampleStream& x,
                                                        const Gauge<Scalar>& gauge,
                                                        const Options& options) {
  constexpr double kChanceRise = 1.25;
  try {
    Whitening<Scalar> whitening = whiten<Scalar>(x, options, gauge.execution());
    if (whitening.rank == gauge.whitening().rank && gauge.greatest_rise(whitening) < kChanceRise)
      return whitening;
  } catch (const std::invalid_argument&) {
    // A glitch can hide the rank that the options ask for. If not, the fit says the same again.
  }
  return std::nullopt;
}

template <class Scalar>
class Screening {
 public:
  Screening(const SharedStream& heard, Gauge<Scalar> gauge, const Options& options)
      : found_{heard, heard}, gauge_(std::move(gauge)), options_(options) {}

  void leave_out_disturbances() {
    const SharedStream x = found_.fitted;
    const bool in_order = gauge_->in_order();
    const bool is_sampled = gauge_->sample()->n_samples() < x->n_samples();
    Gauge<Scalar> quiet = quiet_gauge(*gauge_);
    const bool varies = in_order && level_varies(quiet.outputs(true));
    const bool is_calm = quiet.sample() == gauge_->sample() && !varies;
    if (!is_calm) quiet = quiet.roughly_separated(options_.random_state);
    has_level_ = varies && level_is_shared(quiet.outputs(true));
    if (!has_level_ &&
        (is_calm || (is_sampled && loud_stretches(gauge_->sample(), quiet).suspects.empty()))) {
      if (is_sampled) found_.whitening = unsurprising_whitening(*x, *gauge_, options_);
      if (!is_sampled || found_.whitening) return;
      if (is_calm) quiet = quiet.roughly_separated(options_.random_state);
    }

    SharedStream steady = x;
    if (has_level_) {
      const Loudness cells = quiet.loudness(*x, true);
      steady = divided(x, usual_power(cells, true), cells, by_row(quiet.whitening().mean));
      quiet = quiet_gauge(Gauge<Scalar>(sample_of(steady), true, execution()))
                  .roughly_separated(options_.random_state);
    }
    LoudStretches loud = loud_stretches(steady, quiet);
    if (loud.suspects.empty() || !is_long_enough(x->n_samples() - length_of(loud.suspects), *x))
      return;
    const bool are_filling = fill_a_direction(steady, loud.suspects, quiet);
    if (are_filling) {
      const Index n_suspected = length_of(loud.suspects);
      loud = unless_sources(steady, {loud.suspects, loud.n_far}, quiet, options_);
      keep(without(x, loud.spans, execution()));
      // What came back may be the sources, and the quiet part their lulls.
      if (in_order && !has_level_ && gauge_ && length_of(loud.spans) < n_suspected &&
          level_varies(gauge_->outputs(true))) {
        has_level_ =
            level_is_shared(gauge_->roughly_separated(options_.random_state).outputs(true));
      }
    } else if (const SharedStream rest = only(x, complement(loud.spans, x->n_samples()));
               has_level_) {
      keep(rest);
    } else {
      found_.fitted = rest;
    }
    if (are_filling || loud.n_far > 0) found_.described = found_.fitted;
    found_.n_far = found_.fitted != x ? loud.n_far : 0;
  }

  void leave_out_pauses() {
    if (gauge_ && has_level_)
      keep(without(found_.fitted,
                   lulls_of(gauge_->loudness(*found_.fitted, true), found_.fitted->n_samples()),
                   execution()));
    if (!gauge_ || gauge_->whitening().rank < 2) return;
    keep(without(found_.fitted, pauses_of(*found_.fitted, *gauge_, options_.random_state),
                 execution()));
  }

  void divide_by_level() {
    if constexpr (!kIsComplex<Scalar>) {
      if (has_level_ && gauge_ && level_varies(gauge_->outputs(true)))
        found_.fitted = levelled(found_.fitted, *gauge_);
    }
  }

  [[nodiscard]] const Screened<Scalar>& result() const { return found_; }

 private:
  [[nodiscard]] Execution& execution() const { return gauge_->execution(); }

  void keep(const SharedStream& rest) {
    if (rest == found_.fitted) return;
    found_.fitted = rest;
    found_.whitening.reset();
    gauge_ = gauge_of<Scalar>(sample_of(rest), gauge_->in_order(), execution());
  }

  Screened<Scalar> found_;
  /// Of the samples that are left, unless they hold no signal.
  std::optional<Gauge<Scalar>> gauge_;
  const Options& options_;
  bool has_level_ = false;
};

}  // namespace

template <class Scalar>
Screened<Scalar> screen(const SharedStream& x, bool in_order, const Options& options,
                        Execution& execution) {
  if (!is_long_enough(x->n_samples(), *x)) return {x, x};
  SharedStream sample = sample_of(x);
  const SharedStream heard = without_silence(x, *sample, execution);
  if (x->n_channels() < 2) return {heard, x};
  if (heard != x) sample = sample_of(heard);
  std::optional<Gauge<Scalar>> gauge;
  try {
    gauge = gauge_of<Scalar>(sample, in_order && !kIsComplex<Scalar>, execution);
  } catch (const std::invalid_argument&) {
    require_finite(*x);  // To name a NaN by its place in all the data.
    throw;
  }
  if (!gauge) return {heard, x};
  if (gauge->taps().size() > 1 && is_sorted_table(gauge->outputs(false)))
    gauge.emplace(sample, false, execution);

  Screening<Scalar> screening(heard, std::move(*gauge), options);
  screening.leave_out_disturbances();
  screening.leave_out_pauses();
  screening.divide_by_level();
  Screened<Scalar> screened = screening.result();
  if (screened.described == heard) screened.described = x;
  return screened;
}

template Screened<double> screen(const SharedStream&, bool, const Options&, Execution&);
template Screened<Complex> screen(const SharedStream&, bool, const Options&, Execution&);

}  // namespace unbraid
