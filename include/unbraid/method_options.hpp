// The methods, and the options of each.
#pragma once

#include <string_view>
#include <vector>

namespace unbraid {

/// `automatic` is `unified`, or `jade_ae` when there are constraints.
enum class Method {
  automatic,
  adaptive,
  nlexp,
  jade,
  jade_ae,
  fastica,
  infomax,
  sobi,
  temporal,
  unified
};

/// "auto", "adaptive", "jade-ae", ...
std::string_view to_string(Method method);
Method parse_method(std::string_view name);

/// One function of an output, f(rate · y), whose correlations NLExp removes.
struct Expansion {
  enum class Function { identity, sigmoid, tanh, cos, sin, square, cube };
  Function function = Function::identity;
  double rate = 1;
};

struct NlexpOptions {
  /// Empty means the paper's: y, sigmoid(y), cos(πy), sin(2y). Time grows with the count squared.
  std::vector<Expansion> expansions = {};
  /// Search rotations with the power-divergence test first. Without it, skewed and multimodal
  /// sources can end in a wrong optimum.
  bool search = true;
  /// λ of the search's test.
  double lambda = 2.0 / 3.0;
};

struct JadeAeOptions {
  /// Close with a joint sweep over the unconstrained columns. False is the paper's plain version,
  /// in which early errors pass down to later columns.
  bool joint_sweep = true;
};

struct FastIcaOptions {
  enum class Contrast { logcosh, exp, cube };
  enum class Algorithm { symmetric, deflation };
  /// Log-cosh suits most data, exp resists outliers, cube suits light tails.
  Contrast fun = Contrast::logcosh;
  /// Deflation finds one source after another, and passes early errors down.
  Algorithm algorithm = Algorithm::symmetric;
  /// The scale a in log cosh(a y) / a.
  double alpha = 1;
};

struct InfomaxOptions {
  enum class Density { tanh, exp, cube };
  /// Choose between a heavy- and a light-tailed model for each source.
  bool extended = true;
  /// Keep the sources exactly uncorrelated, at some cost in separation.
  bool ortho = false;
  /// The score function.
  Density fun = Density::tanh;
  /// The scale a in tanh(a y) and y exp(−a y² / 2).
  double alpha = 1;
  /// Steps that L-BFGS remembers. More take fewer passes, and more memory.
  int m = 30;
  /// The most step lengths tried in one direction.
  int ls_tries = 10;
  /// The floor on the eigenvalues of the approximate Hessian. Lower gives bolder steps.
  double lambda_min = 0.05;
};

struct SobiOptions {
  /// The lags, in samples, whose covariances are diagonalised. Empty means a spread of lags chosen
  /// from the length of the data.
  std::vector<int> lags = {};
};

struct TemporalOptions {
  /// The longest autoregressive filter tried on a source. Longer ones resolve finer spectra.
  int max_order = 32;
};

}  // namespace unbraid
