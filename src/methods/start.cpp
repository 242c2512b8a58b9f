#include "methods/start.hpp"

#include "methods/fastica.hpp"
#include "methods/jade.hpp"

namespace unbraid {

template <class Scalar>
Matrix<Scalar> higher_order_start(const Samples& z, std::uint64_t seed) {
  constexpr Index kMostJadeRows = 16;
  if (z.rows() <= kMostJadeRows) return jade_rotation<Scalar>(z);
  return fastica_start<Scalar>(z, seed, true);
}

template Matrix<double> higher_order_start(const Samples&, std::uint64_t);
template Matrix<Complex> higher_order_start(const Samples&, std::uint64_t);

}  // namespace unbraid
