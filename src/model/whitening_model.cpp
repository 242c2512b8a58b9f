#include <unbraid/whitening_model.hpp>

#include "model/validate.hpp"
#include "whitening/whitening.hpp"

namespace unbraid {

template <class Scalar>
BasicModel<Scalar> whitening_model(const BasicSampleSource<Scalar>& x, const Options& options) {
  const SharedStream samples = validated(x, options);
  Execution execution(options.n_threads, options.progress);
  execution.begin("whitening");
  const Whitening<Scalar> whitening = whiten<Scalar>(*samples, options, execution);
  return {.components = whitening.forward,
          .mixing = whitening.backward,
          .mean = whitening.mean,
          .explained_variance_ratio =
              (whitening.weights.asDiagonal() * whitening.backward).colwise().squaredNorm(),
          .rank = whitening.rank,
          .n_samples = x.n_samples(),
          .summary = {},
          .left_out = missing_spans(*samples)};
}

template Model whitening_model(const SampleSource&, const Options&);
template ComplexModel whitening_model(const ComplexSampleSource&, const Options&);

}  // namespace unbraid
