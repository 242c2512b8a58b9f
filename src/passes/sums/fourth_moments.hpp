// Every fourth-order cumulant of the rows, from one pass.
#pragma once

#include <algorithm>
#include <vector>

#include "passes/samples.hpp"

namespace unbraid {

class FourthMoments {
 public:
  /// The samples must be centred.
  explicit FourthMoments(const Samples& samples);

  /// How many distinct moments `rows` rows have: about rows⁴ / 24.
  static double count(Index rows);

  /// cum(y_a, y_b, y_c, y_d), for rows in any order.
  [[nodiscard]] double cumulant(Index a, Index b, Index c, Index d) const {
    const double gaussian = second_(a, b) * second_(c, d) + second_(a, c) * second_(b, d) +
                            second_(a, d) * second_(b, c);
    order(a, b), order(c, d), order(a, c), order(b, d), order(b, c);
    const Index n = second_.rows();
    return sums_[start_[b] + (a + 1) * pairs(n - b) - pairs(n - c) + d - c] - gaussian;
  }

  /// How many pairs k ≤ l there are among n rows.
  static Index pairs(Index n) { return n * (n + 1) / 2; }

 private:
  static void order(Index& low, Index& high) {
    const Index least = std::min(low, high);
    high = std::max(low, high);
    low = least;
  }

  std::vector<Index> start_;
  Eigen::VectorXd sums_;
  Eigen::MatrixXd second_;
};

}  // namespace unbraid
