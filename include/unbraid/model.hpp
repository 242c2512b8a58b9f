// Fitting, and the fitted model.
#pragma once

#include <span>
#include <string>
#include <unbraid/options.hpp>
#include <unbraid/sample_source.hpp>
#include <vector>

namespace unbraid {

/// Sources are (X − mean) · componentsᵀ, with no conjugation. `Scalar` is double or Complex.
template <class Scalar>
struct BasicModel {
  /// Components × channels.
  Matrix<Scalar> components;
  /// Channels × components: Cov(X, S) Cov(S)⁻¹, the sources' patterns.
  Matrix<Scalar> mixing;
  Vector<Scalar> mean;
  /// Each component's share of the data's variance.
  Vector<double> explained_variance_ratio;
  /// The method that ran; never `automatic`.
  Method method = Method::adaptive;
  /// The data's numerical rank, and its length.
  Index rank = 0;
  Index n_samples = 0;
  FitSummary summary;
  /// The stretches that the fit set aside, those of zero weight included, ascending.
  std::vector<Span> left_out = {};
  /// For each component, what the method took its source to be: "density", "autoregressive",
  /// "time-frequency", ...
  std::vector<std::string> source_models = {};

  [[nodiscard]] Index n_components() const { return components.rows(); }
  [[nodiscard]] Index n_channels() const { return components.cols(); }

  /// Writes the sources, samples × components, into `out`.
  void transform(const SampleStream& x, const OutputBlock& out, int n_threads = 0) const;
  /// Writes the channels that `sources` add up to into `out`.
  void inverse_transform(const SampleStream& sources, const OutputBlock& out,
                         int n_threads = 0) const;
  /// Writes `x` less the listed components into `out`. What lies outside them is kept.
  void remove(const SampleStream& x, const std::vector<Index>& unwanted, const OutputBlock& out,
              int n_threads = 0) const;

  /// The same three on Eigen matrices. The result has the precision of the argument.
  template <class Derived>
  [[nodiscard]] auto transform(const Eigen::DenseBase<Derived>& x) const {
    Result<Derived> out(x.rows(), n_components());
    transform(as_source(x), OutputBlock::view(out));
    return out;
  }
  template <class Derived>
  [[nodiscard]] auto inverse_transform(const Eigen::DenseBase<Derived>& sources) const {
    Result<Derived> out(sources.rows(), n_channels());
    inverse_transform(as_source(sources), OutputBlock::view(out));
    return out;
  }
  template <class Derived>
  [[nodiscard]] auto remove(const Eigen::DenseBase<Derived>& x,
                            const std::vector<Index>& unwanted) const {
    Result<Derived> out(x.rows(), n_channels());
    remove(as_source(x), unwanted, OutputBlock::view(out));
    return out;
  }

  /// The sources of a whole sample source, in memory.
  [[nodiscard]] Matrix<Scalar> transform(const SampleStream& x) const {
    Matrix<Scalar> out(x.n_samples(), n_components());
    transform(x, OutputBlock::view(out));
    return out;
  }

 private:
  template <class Derived, class Real = typename Derived::RealScalar>
  using Result = Matrix<std::conditional_t<kIsComplex<Scalar>, std::complex<Real>, Real>>;
};
using Model = BasicModel<double>;
using ComplexModel = BasicModel<Complex>;

/// Separates samples × channels. Bad input throws std::invalid_argument.
template <class Scalar>
BasicModel<Scalar> fit(const BasicSampleSource<Scalar>& x, const Options& options = {});

template <class Derived>
auto fit(const Eigen::DenseBase<Derived>& x, const Options& options = {}) {
  return fit(as_source(x), options);
}

/// How many independent channels the data has, given the precision that it was stored in.
template <class Scalar>
Index numerical_rank(const BasicSampleSource<Scalar>& x, int n_threads = 0,
                     const ProgressCallback& progress = {});

}  // namespace unbraid
