// On real rows with E[z zᵀ] = R, Q(S) = E[(zᵀ S z) z zᵀ] − tr(S R) R − 2 R S R. For complex signals
// R holds E[z zᵀ] as well as E[z zᴴ], so non-circular sources need no term of their own.
#include "methods/jade/cumulants.hpp"

#include "numeric/dense.hpp"
#include "numeric/inner_products.hpp"
#include "passes/scalar_rows.hpp"
#include "passes/sums/covariance.hpp"
#include "passes/sums/cube_moments.hpp"
#include "passes/sums/fourth_moments.hpp"
#include "passes/sums/weighted_moments.hpp"

namespace unbraid {
namespace {

// A column takes about ten steps, each of 2 rows² multiplications a sample.
constexpr double kProductsPerColumn = 20;

template <class Scalar>
std::vector<Matrix<Scalar>> by_pass(const Samples& samples, const Eigen::MatrixXd& second,
                                    const std::vector<QuadraticWeight>& weights) {
  const auto moments = weighted_moments(samples, weights);
  std::vector<Matrix<Scalar>> results;
  for (std::size_t k = 0; k < weights.size(); ++k) {
    const auto& [left, right] = weights[k];
    const Eigen::MatrixXd left_second = multiply(left, second);
    const Eigen::MatrixXd half = multiply<double>(
        left_second.transpose(), right.size() > 0 ? multiply(right, second) : second);
    const double mean_weight =
        right.size() > 0 ? left_second.cwiseProduct(right).sum() : left_second.trace();
    results.push_back(
        of_signals<Scalar>(moments[k] - mean_weight * second - half - half.transpose()));
  }
  return results;
}

}  // namespace

bool tensor_pays(const Samples& samples, Index n_columns) {
  const auto columns = static_cast<double>(n_columns);
  const auto rows = static_cast<double>(samples.rows());
  const double joint_sweep = columns * columns / (samples.is_complex() ? 2 : 4);
  return FourthMoments::count(samples.rows()) <=
         (kProductsPerColumn * columns + joint_sweep) * rows * rows;
}

Eigen::MatrixXd white_row_moments(const Samples& samples) {
  if (samples.is_complex()) return moments(samples, Precision::float32).second;
  return Eigen::MatrixXd::Identity(samples.rows(), samples.rows());
}

template <class Scalar>
Cumulants<Scalar> Cumulants<Scalar>::stored(const Samples& samples) {
  Cumulants cumulants(samples);
  cumulants.tensor_ = cumulant_matrices<Scalar>(samples);
  return cumulants;
}

template <class Scalar>
Cumulants<Scalar> Cumulants<Scalar>::from_passes(const Samples& samples,
                                                 const Eigen::MatrixXd& second) {
  Cumulants cumulants(samples);
  cumulants.second_ = second;
  return cumulants;
}

template <class Scalar>
Cumulants<Scalar> Cumulants<Scalar>::for_columns(const Samples& samples, Index n_columns) {
  if (tensor_pays(samples, n_columns)) return stored(samples);
  const Samples cached = samples.cached();
  return from_passes(cached, white_row_moments(cached));
}

template <class Scalar>
Matrix<Scalar> Cumulants<Scalar>::of(const Matrix<Scalar>& hermitian) const {
  if (tensor_) return by_tensor({hermitian}).front();
  return by_pass<Scalar>(samples_, second_, {{on_rows(hermitian), {}}}).front();
}

template <class Scalar>
std::vector<Matrix<Scalar>> Cumulants<Scalar>::of_pairs(const std::vector<Pair>& pairs) const {
  if (tensor_) {
    std::vector<Matrix<Scalar>> inputs;
    for (const auto& [a, b] : pairs) inputs.emplace_back((a * b.adjoint() + b * a.adjoint()) / 2);
    return by_tensor(inputs);
  }
  std::vector<QuadraticWeight> weights;
  for (const auto& [a, b] : pairs) {
    weights.push_back({on_rows<Scalar>(a.adjoint()), on_rows<Scalar>(b.adjoint())});
  }
  return by_pass<Scalar>(samples_, second_, weights);
}

template <class Scalar>
std::vector<Matrix<Scalar>> Cumulants<Scalar>::by_tensor(
    const std::vector<Matrix<Scalar>>& inputs) const {
  const Index count = std::ssize(inputs);
  const Index length = tensor_->length();
  Eigen::MatrixXf coordinates = Eigen::MatrixXf::Zero(length, count);
  for (Index k = 0; k < count; ++k) {
    Packing<Scalar>::write_coordinates(inputs[k], coordinates.col(k).data());
  }
  const Eigen::MatrixXd values =
      inner_products(tensor_->rows(), coordinates.transpose(), length, samples_.execution());
  std::vector<Matrix<Scalar>> results;
  for (Index k = 0; k < count; ++k) {
    results.push_back(Packing<Scalar>::from_values(tensor_->size(), values.col(k).data()));
  }
  return results;
}

template <class Scalar>
KurtosisGradients<Scalar> kurtosis_gradients(const Samples& samples, const Eigen::MatrixXd& second,
                                             const Matrix<Scalar>& columns) {
  constexpr Index kParts = kIsComplex<Scalar> ? 2 : 1;
  const Eigen::MatrixXd projection = on_rows<Scalar>(columns.adjoint());
  auto [cross, sixth] = cube_moments(samples, projection);
  const Eigen::MatrixXd with_signals = multiply<double>(second, projection.transpose());
  Eigen::VectorXd noise(columns.cols());
  for (Index k = 0; k < columns.cols(); ++k) {
    const auto rows = projection.middleRows<kParts>(k * kParts);
    const auto covariance = with_signals.middleCols<kParts>(k * kParts);
    auto moment = cross.middleCols<kParts>(k * kParts);
    noise(k) =
        sixth.segment<kParts>(k * kParts).sum() - std::pow(rows.lazyProduct(moment).trace(), 2);
    const Eigen::Matrix<double, kParts, kParts> own = rows.lazyProduct(covariance);
    moment -= own.trace() * covariance + 2 * covariance.lazyProduct(own);
  }
  return {of_signals<Scalar>(cross), noise};
}

template class Cumulants<double>;
template class Cumulants<Complex>;
template KurtosisGradients<double> kurtosis_gradients(const Samples&, const Eigen::MatrixXd&,
                                                      const Matrix<double>&);
template KurtosisGradients<Complex> kurtosis_gradients(const Samples&, const Eigen::MatrixXd&,
                                                       const Matrix<Complex>&);

}  // namespace unbraid
