// A diagnosis: check the input, measure dependence and leakage, and put the result into words.
#include <limits>
#include <unbraid/diagnosis.hpp>

#include "numeric/dense.hpp"
#include "numeric/require.hpp"
#include "quality/diagnosis/dependence.hpp"
#include "quality/diagnosis/findings.hpp"
#include "quality/diagnosis/reference.hpp"
#include "screening/screening.hpp"
#include "whitening/data_checks.hpp"
#include "whitening/weighed.hpp"

namespace unbraid {
namespace {

constexpr Index kFewestSamples = 10;

template <class Scalar>
void validate(const Matrix<Scalar>& unmixing, const SampleStream& x) {
  require(unmixing.rows() > 0, "the unmixing matrix has no rows");
  require(unmixing.cols() == x.n_channels(), "the unmixing matrix is for ", unmixing.cols(),
          " channels, but the data has ", x.n_channels(),
          " (columns); the matrix must be components x channels and the data samples x channels, "
          "so one of them may need a transpose");
  require(unmixing.allFinite(), "the unmixing matrix contains NaN or infinity");
  require_enough_samples(x);
  require(x.n_samples() >= kFewestSamples, "too few samples: the data has ", x.n_samples(),
          ", and a diagnosis needs at least ", kFewestSamples);
}

template <class Scalar>
Diagnosis judge(const Matrix<Scalar>& unmixing, const SampleStream& recording, const Origin& origin,
                const DiagnosisOptions& options) {
  validate_shape(recording);
  const SharedStream samples = weighed(recording, options.sample_weight, options.breaks);
  const SampleStream& x = *samples;
  validate(unmixing, x);
  Execution execution(options.n_threads, options.progress);
  execution.begin("diagnosing");
  // As a fit of so many components does: with more, a glitch could pass for a source.
  Options as_fitted;
  if (unmixing.rows() < x.n_channels()) as_fitted.n_components = unmixing.rows();
  const Screened<Scalar> screened = screen<Scalar>(samples, true, as_fitted, execution);
  const SampleStream& judged = *screened.fitted;
  const bool is_whitened =
      screened.whitening && screened.whitening->forward.rows() == screened.whitening->rank;
  const Whitening<Scalar> whitening =
      is_whitened ? *screened.whitening : whiten<Scalar>(judged, {}, execution);
  const Basis<Scalar> basis = basis_of(unmixing, whitening);
  const WhiteSignals white =
      hold_part(unmixed(judged, whitening.mean, whitening.forward, whitening.backward, execution));

  const Outputs outputs = outputs_of(basis, white);
  Dependence dependence = find_dependence<Scalar>(outputs);
  Separation separation;
  if (dependence.instantaneous) {
    separation = estimate_separation<Scalar>(outputs, origin, dependence.echoes);
    if (origin.method != Method::unified || !origin.converged)
      hold_to_reference(separation, basis, white.held);
  } else {
    separation.certain_leaks.setZero(unmixing.rows(), unmixing.rows());
  }
  if (!dependence.instantaneous || separation.misfit != Misfit::none)
    separation.sir_db.setConstant(unmixing.rows(), std::numeric_limits<double>::quiet_NaN());
  auto groups = dependent_groups(dependence, separation.certain_leaks, execution);
  Diagnosis diagnosis{.expected_sir_db = separation.sir_db,
                      .unidentifiable = separation.unidentifiable,
                      .independence = std::move(dependence.test),
                      .dependent_groups = std::move(groups),
                      .instantaneous = dependence.instantaneous,
                      .findings = {}};
  diagnosis.findings =
      list_findings(diagnosis, separation, origin, judged.n_samples(), screened.n_far);
  return diagnosis;
}

}  // namespace

template <class Scalar>
Diagnosis diagnose(const BasicModel<Scalar>& model, const BasicSampleSource<Scalar>& x,
                   const DiagnosisOptions& options) {
  return judge(model.components, x, {model.method, model.summary.converged()}, options);
}

template <class Scalar>
Diagnosis diagnose(const Matrix<Scalar>& unmixing, const BasicSampleSource<Scalar>& x,
                   const DiagnosisOptions& options) {
  return judge(unmixing, x, {}, options);
}

template Diagnosis diagnose(const Model&, const SampleSource&, const DiagnosisOptions&);
template Diagnosis diagnose(const ComplexModel&, const ComplexSampleSource&,
                            const DiagnosisOptions&);
template Diagnosis diagnose(const Matrix<double>&, const SampleSource&, const DiagnosisOptions&);
template Diagnosis diagnose(const Matrix<Complex>&, const ComplexSampleSource&,
                            const DiagnosisOptions&);

}  // namespace unbraid
