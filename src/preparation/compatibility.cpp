#include <algorithm>
#include <array>
#include <cmath>
#include <unbraid/compatibility.hpp>

#include "numeric/dense.hpp"

namespace unbraid {
namespace {

// Loud and quiet recordings stay within this factor, and it leaves a million a hundredfold margin.
constexpr double kWidestLevels = 1e4;
// What is left of a sum of zero once each term is rounded to a tenth of its deviation.
constexpr double kRoundedShare = 1e-3;
// What the channels have in common varies between runs, but by less than this.
constexpr double kShareSwing = 100;

double median(Eigen::VectorXd values) {
  const Index middle = values.size() / 2;
  std::ranges::nth_element(values, values.begin() + middle);
  return values(middle);
}

template <class Scalar>
Matrix<Scalar> centred(const Matrix<Scalar>& run) {
  // Through the first sample, so that a constant channel gives exactly zero.
  const Matrix<Scalar> shifted = run.rowwise() - run.row(0);
  return shifted.rowwise() - shifted.colwise().mean();
}

}  // namespace

template <class Scalar>
double change_of_unit(const BasicModel<Scalar>& model, const std::vector<Matrix<Scalar>>& runs) {
  // The sources had a deviation of 1.
  std::vector<double> levels;
  for (const Matrix<Scalar>& run : runs) {
    const Matrix<Scalar> sources = multiply<Scalar>(centred(run), model.components.transpose());
    const double level = median(sources.colwise().norm()) / std::sqrt(run.rows());
    if (level > 0) levels.push_back(level);
  }
  if (levels.empty()) return 1;
  // Pauses do not make a recording small, nor glitches large.
  const auto [quietest, loudest] = std::ranges::minmax(levels);
  const double typical = median(Eigen::VectorXd::Map(levels.data(), std::ssize(levels)));
  const bool differs = loudest < 1 / kWidestLevels || (typical > kWidestLevels && quietest > 1);
  return differs ? typical : 1;
}

Eigen::MatrixXd covariance_within(const std::vector<Eigen::MatrixXd>& runs) {
  const Index n = runs.empty() ? 0 : runs.front().cols();
  Eigen::MatrixXd sum = Eigen::MatrixXd::Zero(n, n);
  Index count = 0;
  for (const Eigen::MatrixXd& run : runs) {
    const Eigen::MatrixXd x = centred(run);
    sum += multiply<double>(x.transpose(), x);
    count += run.rows();
  }
  return sum / static_cast<double>(std::max<Index>(count, 1));
}

double common_share(const Eigen::MatrixXd& covariance, std::span<const Index> channels) {
  double of_sum = 0;
  double summed = 0;
  for (const Index i : channels) {
    summed += covariance(i, i);
    for (const Index j : channels) of_sum += covariance(i, j);
  }
  return summed > 0 ? std::max(of_sum, 0.0) / summed : 1;
}

bool became_reference(double before, double after) {
  return after < kRoundedShare && before > kShareSwing * std::max(after, kRoundedShare / 10);
}

std::vector<Index> new_reference(const Eigen::MatrixXd& before, const Eigen::MatrixXd& after,
                                 std::span<const Index> channels, bool pairs) {
  const auto is_new = [&](std::span<const Index> some) {
    return became_reference(common_share(before, some), common_share(after, some));
  };
  if (is_new(channels)) return {channels.begin(), channels.end()};
  for (std::size_t i = 0; pairs && i < channels.size(); ++i) {
    for (const Index other : channels.subspan(i + 1)) {
      if (is_new(std::array{channels[i], other})) return {channels[i], other};
    }
  }
  return {};
}

template double change_of_unit(const Model&, const std::vector<Matrix<double>>&);
template double change_of_unit(const ComplexModel&, const std::vector<Matrix<Complex>>&);

}  // namespace unbraid
