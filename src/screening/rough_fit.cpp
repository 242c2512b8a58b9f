#include "screening/rough_fit.hpp"

#include "methods/method.hpp"
#include "numeric/dense.hpp"

namespace unbraid {
namespace {

constexpr int kRoughSteps = 30;

}  // namespace

template <class Scalar>
std::optional<Matrix<Scalar>> rough_fit(const Gauge<Scalar>& gauge, Method method,
                                        const Options& given) {
  const Options options{.n_components = given.n_components,
                        .max_iter = kRoughSteps,
                        .tol = 1,
                        .random_state = given.random_state};
  Execution execution(gauge.execution().n_threads(), [&](const Progress&) {
    gauge.execution().poll();
    return true;
  });
  Whitening<Scalar> white;
  try {
    white = whiten<Scalar>(*gauge.sample(), options, execution);
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
  const Samples z =
      unmixed(*gauge.sample(), white.mean, white.forward, white.backward, execution).cached();
  return multiply(run_method<Scalar>(method, {z, white.backward, {}, options}).unmixing,
                  white.forward);
}

template std::optional<Matrix<double>> rough_fit(const Gauge<double>&, Method, const Options&);
template std::optional<Matrix<Complex>> rough_fit(const Gauge<Complex>&, Method, const Options&);

}  // namespace unbraid
