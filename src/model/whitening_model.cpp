#include <unbraid/whitening_model.hpp>

#include "model/validate.hpp"
#include "whitening/whitening.hpp"

namespace unbraid {

template <class Scalar>
BasicModel<Scalar> whitening_model(const BasicSampleSource<Scalar>& x, const Options& options) {
  validate(x, options);
  Execution execution(options.n_threads, options.progress);
  execution.begin("whitening");
  const Whitening<Scalar> whitening = whiten<Scalar>(x, options, execution);
  return {.components = whitening.forward,
          .mixing = whitening.backward,
          .mean = whitening.mean,
          .explained_variance_ratio =
              (whitening.weights.asDiagonal() * whitening.backward).colwise().squaredNorm(),
          .rank = whitening.rank,
          .n_samples = x.n_samples(),
          .summary = {}};
}

template Model whitening_model(const SampleSource&, const Options&);
template ComplexModel whitening_model(const ComplexSampleSource&, const Options&);

}  // namespace unbraid
