#include "methods/start.hpp"

#include "methods/fastica.hpp"
#include "methods/jade.hpp"
#include "numeric/dense.hpp"
#include "numeric/tune.hpp"

namespace unbraid {

template <class Scalar>
Matrix<Scalar> higher_order_start(const Samples& z, std::uint64_t seed) {
  if (z.rows() <= STUNE(JADEN, 16)) return jade_rotation<Scalar>(z);
  return fastica_start(z, random_rotation<Scalar>(z.n_signals(), seed),
                       static_cast<FastIcaOptions::Contrast>(STUNE(FUN, 0)), STUNE(FSTEPS, 20));
}

template Matrix<double> higher_order_start(const Samples&, std::uint64_t);
template Matrix<Complex> higher_order_start(const Samples&, std::uint64_t);

}  // namespace unbraid
