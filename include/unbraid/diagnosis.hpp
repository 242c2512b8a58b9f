// How far each component can be trusted, found without knowing the sources.
#pragma once

#include <string>
#include <string_view>
#include <unbraid/independence.hpp>
#include <unbraid/model.hpp>
#include <vector>

namespace unbraid {

struct Finding {
  enum class Kind {
    not_instantaneous,  ///< Delays or echoes: no matrix can separate the data.
    not_converged,      ///< The fit ran out of iterations.
    outliers,           ///< A few huge samples, which the diagnosis left out.
    too_few_samples,    ///< Too short a recording for this many components.
    unidentifiable,     ///< Gaussian components, which are arbitrary blends of each other.
    dependent_group,    ///< Components that belong together.
    poorly_separated,   ///< Components with a low expected SIR that nothing above explains.
    no_model_fits,      ///< The components stay dependent under every model of the sources.
  };
  Kind kind = Kind::poorly_separated;
  /// Empty where it concerns the whole fit.
  std::vector<Index> components;
  /// What was seen, and what to do about it, in plain words.
  std::string message;
  std::string advice;
};

struct Diagnosis {
  /// For each component, its source's power over that of the others in it, in dB. NaN where the
  /// data is no instantaneous mixture.
  Eigen::VectorXd expected_sir_db;
  /// The components that cannot be told apart.
  std::vector<Index> unidentifiable;
  /// The test of each pair of components.
  IndependenceTest independence;
  /// Sets of components that stay dependent, such as the several directions of one heart.
  std::vector<std::vector<Index>> dependent_groups;
  /// False where the data shows delays or echoes.
  bool instantaneous = true;
  /// The gravest first. Empty when nothing is wrong.
  std::vector<Finding> findings;
};

/// The name of the enumerator.
std::string_view to_string(Finding::Kind kind);
/// The diagnosis in plain words.
std::string to_string(const Diagnosis& diagnosis);

struct DiagnosisOptions {
  int n_threads = 0;
  ProgressCallback progress = {};
  /// As in `Options`: give those of the fit.
  Eigen::VectorXd sample_weight = {};
  std::vector<Index> breaks = {};
};

/// Judges a model on the data that it was fitted to. Bad input throws std::invalid_argument.
template <class Scalar>
Diagnosis diagnose(const BasicModel<Scalar>& model, const BasicSampleSource<Scalar>& x,
                   const DiagnosisOptions& options = {});

/// The same for any tool's unmixing matrix, components × channels, with rows in any scale.
template <class Scalar>
Diagnosis diagnose(const Matrix<Scalar>& unmixing, const BasicSampleSource<Scalar>& x,
                   const DiagnosisOptions& options = {});

template <class Scalar, class Derived>
Diagnosis diagnose(const BasicModel<Scalar>& model, const Eigen::DenseBase<Derived>& x,
                   const DiagnosisOptions& options = {}) {
  return diagnose(model, as_source(x), options);
}

template <class Unmixing, class Derived>
Diagnosis diagnose(const Eigen::MatrixBase<Unmixing>& unmixing, const Eigen::DenseBase<Derived>& x,
                   const DiagnosisOptions& options = {}) {
  using Scalar = Wide<typename Derived::Scalar>;
  return diagnose(Matrix<Scalar>(unmixing.template cast<Scalar>()), as_source(x), options);
}

}  // namespace unbraid
