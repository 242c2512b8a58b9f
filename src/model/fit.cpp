// A fit: validate, choose the method, and run it on the samples that suit it.
#include <unbraid/model.hpp>

#include "methods/method.hpp"
#include "model/guarded_fit.hpp"
#include "model/separate.hpp"
#include "model/validate.hpp"
#include "model/weighting.hpp"
#include "whitening/data_checks.hpp"
#include "whitening/signal_space.hpp"

namespace unbraid {

template <class Scalar>
BasicModel<Scalar> fit(const BasicSampleSource<Scalar>& recording, const Options& given) {
  const SharedStream samples = validated(recording, given);
  const SampleStream& x = *samples;
  const Options options = without_weightless(given);
  Execution execution(options.n_threads, options.progress);
  execution.begin("whitening");
  const Method method = chosen_method(options);
  const bool fits_densities = method == Method::adaptive || method == Method::temporal;
  BasicModel<Scalar> model = fits_densities && options.whiten
                                 ? guarded_fit<Scalar>(x, method, options, execution)
                                 : separate<Scalar>(x, method, options, execution);
  model.method = method;
  model.n_samples = recording.n_samples();
  if (model.left_out.empty()) model.left_out = missing_spans(x);
  return model;
}

template <class Scalar>
Index numerical_rank(const BasicSampleSource<Scalar>& x, int n_threads,
                     const ProgressCallback& progress) {
  validate_shape(x);
  Execution execution(n_threads, progress);
  return signal_space<Scalar>(x, execution).rank();
}

template Model fit(const SampleSource&, const Options&);
template ComplexModel fit(const ComplexSampleSource&, const Options&);
template Index numerical_rank(const SampleSource&, int, const ProgressCallback&);
template Index numerical_rank(const ComplexSampleSource&, int, const ProgressCallback&);

}  // namespace unbraid
