#include "numeric/aligning_turn.hpp"

namespace unbraid {

Complex aligning_turn(const Eigen::Ref<const Eigen::RowVectorXf>& real,
                      const Eigen::Ref<const Eigen::RowVectorXf>& imaginary) {
  double power = 0;
  Complex second = 0;
  Complex fourth = 0;
  for (Index t = 0; t < real.size(); ++t) {
    const double re = real(t);
    const double im = imaginary(t);
    const Complex square(re * re - im * im, 2 * re * im);
    power += re * re + im * im;
    second += square;
    fourth += square * square;
  }
  // A square constellation has E[y²] = 0 and E[y⁴] < 0.
  const bool is_long = std::abs(second) > 0.2 * power;
  return std::polar(1.0, is_long ? -std::arg(second) / 2 : -std::arg(-fourth) / 4);
}

}  // namespace unbraid
