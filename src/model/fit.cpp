// A fit: validate, screen the samples, run the method on them, and describe the result.
#include <unbraid/model.hpp>

#include "methods/method.hpp"
#include "model/separate.hpp"
#include "model/validate.hpp"
#include "model/weighting.hpp"
#include "screening/screening.hpp"
#include "whitening/data_checks.hpp"
#include "whitening/signal_space.hpp"

namespace unbraid {

template <class Scalar>
BasicModel<Scalar> fit(const BasicSampleSource<Scalar>& recording, const Options& given) {
  const SharedStream x = validated(recording, given);
  const Options options = without_weightless(given);
  Execution execution(options.n_threads, options.progress);
  execution.begin("whitening");
  const Method method = chosen_method(options);
  const bool fits_densities =
      method == Method::unified || method == Method::adaptive || method == Method::temporal;
  Screened<Scalar> screened = fits_densities && options.whiten
                                  ? screen<Scalar>(x, method == Method::unified, options, execution)
                                  : Screened<Scalar>{x, x};
  if (!screened.whitening)
    screened.whitening = whiten<Scalar>(*screened.fitted, options, execution);
  BasicModel<Scalar> model =
      separate(*screened.fitted, *screened.whitening, method, options, execution);
  if (screened.described != screened.fitted)
    model = restated(model, *screened.described, execution);
  model.method = method;
  model.n_samples = recording.n_samples();
  model.left_out = missing_spans(*screened.fitted);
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
