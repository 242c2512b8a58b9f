#include "passes/sums/lagged_covariance.hpp"

#include <algorithm>

#include "kernels/products.hpp"
#include "passes/scalar_rows.hpp"
#include "passes/sums/weighing.hpp"

namespace unbraid {
namespace {

// Sums: y(t − lag) y(t)ᵀ, row-major, for one lag after another.
class LaggedCovariancePass final : public Pass {
 public:
  static constexpr std::string_view kName = "lagged-covariance";
  using Spec = std::vector<int>;

  LaggedCovariancePass(Spec lags, Index rows) : rows_(rows), lags_(std::move(lags)) {}

  [[nodiscard]] PassShape shape() const override {
    const Index n_sums = std::ssize(lags_) * rows_ * rows_;
    return {.n_sums = n_sums,
            .flops = 2 * static_cast<double>(n_sums),
            .history = std::ranges::max(lags_)};
  }
  void add(const Tile<float>& tile, Scratch& scratch, double* sums) const override {
    const auto& products = kernels::active<kernels::ProductKernels<float>>();
    const auto heavy = weighted(tile.view(), tile, scratch);
    for (const Index lag : lags_) {
      products.add_outer(tile.view(lag), heavy, tile.padded, sums, rows_);
      sums += rows_ * rows_;
    }
  }

 private:
  Index rows_;
  Spec lags_;
};

// Sums, for one signal after another: row p of it, k samples earlier, times its row q, in the
// order p, k, q. In double, since a predictable signal's filter rests on the last digits.
class AutocovariancePass final : public Pass {
 public:
  static constexpr std::string_view kName = "autocovariance";
  struct Spec {
    /// Rows a signal.
    Index parts = 1;
    Index max_lag = 0;
  };

  AutocovariancePass(Spec spec, Index rows)
      : rows_(rows), parts_(spec.parts), n_lags_(spec.max_lag + 1) {}

  [[nodiscard]] PassShape shape() const override {
    const Index n_sums = rows_ * n_lags_ * parts_;
    return {.n_sums = n_sums,
            .flops = 8 * static_cast<double>(n_sums),
            .history = n_lags_ - 1,
            .in_double = true};
  }
  void add(const Tile<double>& tile, Scratch& scratch, double* sums) const override {
    const auto& products = kernels::active<kernels::ProductKernels<double>>();
    const auto heavy = weighted(tile.view(), tile, scratch);
    for (Index r = 0; r < rows_; ++r) {
      const kernels::Rows<const double> delayed{tile.row(r), -1, n_lags_};
      const kernels::Rows<const double> signal{heavy.data + (r - r % parts_) * heavy.stride,
                                               heavy.stride, parts_};
      products.add_outer(delayed, signal, tile.padded, sums + r * n_lags_ * parts_, parts_);
    }
  }

 private:
  Index rows_;
  Index parts_;
  Index n_lags_;
};

}  // namespace

extern const PassKind kLaggedCovariancePass = kind_of<LaggedCovariancePass>();
extern const PassKind kAutocovariancePass = kind_of<AutocovariancePass>();

template <class Scalar>
std::vector<Matrix<Scalar>> lagged_covariances(const Samples& samples,
                                               const std::vector<int>& lags) {
  const Index rows = samples.rows();
  Eigen::VectorXd sums = samples.run<LaggedCovariancePass>(lags);
  sums /= static_cast<double>(samples.size());

  std::vector<Matrix<Scalar>> covariances;
  for (Index k = 0; k < std::ssize(lags); ++k) {
    // Read by columns, each block is y(t) y(t − lag)ᵀ.
    const Eigen::MatrixXd block = sums.segment(k * rows * rows, rows * rows).reshaped(rows, rows);
    covariances.push_back(of_signals<Scalar>(block));
  }
  return covariances;
}

template <class Scalar>
Matrix<Scalar> autocovariances(const Samples& samples, Index max_lag) {
  const Index n_lags = max_lag + 1;
  const Eigen::VectorXd sums =
      samples.run<AutocovariancePass>({kIsComplex<Scalar> ? 2 : 1, max_lag}) /
      static_cast<double>(samples.size());
  if constexpr (kIsComplex<Scalar>) {
    // Column p of a signal holds y(t) times its real (p = 0) or imaginary row at t − k.
    const Eigen::Map<const Eigen::MatrixXcd> by_row(reinterpret_cast<const Complex*>(sums.data()),
                                                    2 * n_lags, samples.n_signals());
    return by_row.topRows(n_lags) - Complex(0, 1) * by_row.bottomRows(n_lags);
  } else {
    return sums.reshaped(n_lags, samples.rows());
  }
}

template std::vector<Matrix<double>> lagged_covariances(const Samples&, const std::vector<int>&);
template std::vector<Matrix<Complex>> lagged_covariances(const Samples&, const std::vector<int>&);
template Matrix<double> autocovariances(const Samples&, Index);
template Matrix<Complex> autocovariances(const Samples&, Index);

}  // namespace unbraid
