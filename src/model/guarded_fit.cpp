#include "model/guarded_fit.hpp"

#include "methods/adaptive/negentropy.hpp"
#include "model/separate.hpp"
#include "numeric/dense.hpp"
#include "passes/abridged.hpp"
#include "passes/scalar_rows.hpp"
#include "whitening/glitches.hpp"
#include "whitening/pauses.hpp"
#include "whitening/silence.hpp"
#include "whitening/whitening.hpp"

namespace unbraid {
namespace {

// Low, since a few peaks of the sources are no loss to a fit.
constexpr double kFar = 4;
// Two fits found the same sources if their components share this much of their power: 15 dB.
constexpr double kSameSources = 0.97;
// Outputs with less than this share of the negentropy to be had are blends.
constexpr double kClearLoss = 0.9;

/// A model, and the samples that it was fitted on.
template <class Scalar>
struct Fitted {
  Excerpt samples;
  BasicModel<Scalar> model;
};

template <class Scalar>
Fitted<Scalar> fit_on(const Excerpt& x, Method method, const Options& options) {
  return {x, separate<Scalar>(x.source(), method, options, x.execution())};
}

/// Judges components against the samples that are left without the glitches.
template <class Scalar>
class Bulk {
 public:
  explicit Bulk(const Excerpt& rest)
      : white_(whiten<Scalar>(rest.source(), {}, rest.execution())) {}

  /// The outputs on the samples of `x`, scaled to unit variance on the bulk.
  [[nodiscard]] Samples outputs(const BasicModel<Scalar>& model, const Excerpt& x) const {
    return unmixed(x.source(), white_.mean, multiply(rows(model), white_.forward), white_.backward,
                   x.execution());
  }

  /// The mean log-likelihood of `x` under fitted densities, less a constant.
  [[nodiscard]] double likelihood(const BasicModel<Scalar>& model, const Excerpt& x) const {
    const Matrix<Scalar> w = rows(model);
    return negentropy(outputs(model, x)) + log_abs_det(multiply<Scalar>(w, w.adjoint())) / 2;
  }

 private:
  [[nodiscard]] Matrix<Scalar> rows(const BasicModel<Scalar>& model) const {
    return multiply(model.components, white_.backward).rowwise().normalized();
  }

  Whitening<Scalar> white_;
};

// A glitch takes up a component, and so leaves the sources one too few.
template <class Scalar>
void refit_without_glitches(Fitted<Scalar>& fit, Method method, Options options) {
  const auto cut = without_glitches(fit.samples, fit.model.components, fit.model.mean, kFar);
  if (!cut) return;
  // What is left may be noise alone, which has no description length to count sources by.
  if (options.initial_components.size() > 0 || std::holds_alternative<Mdl>(options.n_components)) {
    options.n_components = fit.model.n_components();
  }
  Fitted<Scalar> refit = fit_on<Scalar>(cut->rest, method, options);
  const Bulk<Scalar> bulk(cut->rest);
  const Samples outputs = bulk.outputs(refit.model, cut->rest);

  const Eigen::MatrixXd gains = multiply(refit.model.components, fit.model.mixing).cwiseAbs2();
  if (were_events(*cut, outputs, gains)) return;
  // An artefact that costs the many sources little is worth its component.
  if (negentropy(bulk.outputs(fit.model, cut->rest)) < kClearLoss * negentropy(outputs) ||
      bulk.likelihood(fit.model, fit.samples) < bulk.likelihood(refit.model, fit.samples)) {
    fit = std::move(refit);
  }
}

// Only separated outputs show whether their pauses are shared.
template <class Scalar>
void refit_without_pauses(Fitted<Scalar>& fit, Options options) {
  const auto cut = without_pauses(fit.samples, on_rows(fit.model.components));
  if (!cut) return;
  options.n_components = fit.model.n_components();
  Fitted<Scalar> refit = fit_on<Scalar>(cut->loud, Method::adaptive, options);
  // A loud minority with sources of its own is a disturbance, and the rest is the recording.
  const Eigen::MatrixXd shares =
      multiply(refit.model.components, fit.model.mixing).rowwise().normalized().cwiseAbs2();
  if (!cut->is_minority || shares.rowwise().maxCoeff().mean() >= kSameSources) {
    fit = std::move(refit);
  }
}

}  // namespace

template <class Scalar>
BasicModel<Scalar> guarded_fit(const SampleStream& x, Method method, const Options& options,
                               Execution& execution) {
  Fitted<Scalar> fit = fit_on<Scalar>(without_silence({x, execution}), method, options);
  const Index n_heard = fit.samples.size();
  refit_without_glitches(fit, method, options);
  // Glitches would swamp the mean, the scales and the patterns. Silence and pauses belong in them.
  const Excerpt described = fit.samples.size() < n_heard ? fit.samples : Excerpt(x, execution);
  if (method == Method::adaptive) refit_without_pauses(fit, options);
  if (fit.samples.size() < described.size())
    fit.model = restated(fit.model, described.source(), execution);
  fit.model.left_out = missing_spans(fit.samples.source());
  return fit.model;
}

template Model guarded_fit(const SampleStream&, Method, const Options&, Execution&);
template ComplexModel guarded_fit(const SampleStream&, Method, const Options&, Execution&);

}  // namespace unbraid
