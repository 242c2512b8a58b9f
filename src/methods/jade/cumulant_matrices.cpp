#include "methods/jade/cumulant_matrices.hpp"

#include <array>
#include <cmath>
#include <vector>

#include "numeric/require.hpp"
#include "passes/sums/fourth_moments.hpp"

namespace unbraid {
namespace {

constexpr double kGibibyte = 1024.0 * 1024.0 * 1024.0;
constexpr double kMemoryLimit = 2 * kGibibyte;
// The pass holds a total and the threads' partial sums.
constexpr double kCopiesOfSums = 3;

template <class Scalar>
constexpr int kRowsPerSignal = kIsComplex<Scalar> ? 2 : 1;

template <class Scalar>
double tensor_bytes(Index n_signals) {
  const auto side = static_cast<double>(Packing<Scalar>::count(n_signals));
  return side * side * sizeof(float) +
         kCopiesOfSums * FourthMoments::count(kRowsPerSignal<Scalar> * n_signals) * sizeof(double);
}

template <class Scalar>
void require_tensor_fits(Index n_signals) {
  if (tensor_bytes<Scalar>(n_signals) <= kMemoryLimit) return;
  Index most = 1;
  while (tensor_bytes<Scalar>(most + 1) <= kMemoryLimit) ++most;
  refuse("the fourth-order cumulants of ", n_signals, " components need ",
         std::ceil(10 * tensor_bytes<Scalar>(n_signals) / kGibibyte) / 10,
         " GiB of memory, and the limit is ", kMemoryLimit / kGibibyte,
         " GiB. Set n_components to at most ", most,
         " (or to \"mdl\"), extract a few sources with constraints, or use method \"fastica\"");
}

// A value of z zᴴ as a signed sum of products of two real rows.
template <class Scalar>
struct Product {
  struct Term {
    Index first;
    Index second;
    double sign;
  };
  std::array<Term, kRowsPerSignal<Scalar>> terms;
  double weight;
};

template <class Scalar>
std::vector<Product<Scalar>> products_of_rows(Index n_signals) {
  std::vector<Product<Scalar>> products;
  Packing<Scalar>::for_each(n_signals, [&](Index i, Index j, int part) {
    const double weight = Packing<Scalar>::weight(i, j);
    if constexpr (!kIsComplex<Scalar>) {
      products.push_back({{{{i, j, 1}}}, weight});
    } else if (part == 0) {
      products.push_back({{{{2 * i, 2 * j, 1}, {2 * i + 1, 2 * j + 1, 1}}}, weight});
    } else {
      products.push_back({{{{2 * i + 1, 2 * j, 1}, {2 * i, 2 * j + 1, -1}}}, weight});
    }
  });
  return products;
}

}  // namespace

// Cumulants are multilinear, so those of complex signals follow from those of their real rows. The
// terms that non-circular sources need come with them.
template <class Scalar>
CumulantMatrices<Scalar> cumulant_matrices(const Samples& samples) {
  require_tensor_fits<Scalar>(samples.n_signals());
  const FourthMoments moments(samples);
  const auto products = products_of_rows<Scalar>(samples.n_signals());
  const auto count = static_cast<Index>(products.size());
  CumulantMatrices<Scalar> stack(samples.n_signals(), count);
  samples.execution().for_each(count, 100.0 * static_cast<double>(count * count), [&](Index e) {
    for (Index r = 0; r <= e; ++r) {
      double cumulant = 0;
      for (const auto& a : products[e].terms) {
        for (const auto& b : products[r].terms) {
          cumulant += a.sign * b.sign * moments.cumulant(a.first, a.second, b.first, b.second);
        }
      }
      stack.row(e)[r] = static_cast<float>(products[r].weight * cumulant);
      stack.row(r)[e] = static_cast<float>(products[e].weight * cumulant);
    }
  });
  return stack;
}

template CumulantMatrices<double> cumulant_matrices<double>(const Samples&);
template CumulantMatrices<Complex> cumulant_matrices<Complex>(const Samples&);

}  // namespace unbraid
