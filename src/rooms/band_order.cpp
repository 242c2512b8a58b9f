#include "rooms/band_order.hpp"

#include <vector>

namespace unbraid::rooms {
namespace {

// A band is this many times narrower than its lower edge, so that the bands are even in pitch.
constexpr Index kQuality = 8;
constexpr int kMostSwapsPerSource = 4;

struct Swap {
  float gain = 0;
  /// Two sources, and the bands [first, end) in which they change places.
  Index one = 0;
  Index other = 0;
  Index first = 0;
  Index end = 0;
};

/// The run of bands whose swap most raises its agreement with the bands outside it.
Swap best_swap(const Eigen::MatrixXf& agreement, const Matrix<Index>& orders, Index one,
               Index other) {
  const Index n_bands = orders.cols();
  const auto between = [&](Index i, Index p, Index j, Index q) {
    return agreement(i * orders.rows() + orders(p, i), j * orders.rows() + orders(q, j));
  };
  Eigen::MatrixXf change(n_bands, n_bands);
  for (Index i = 0; i < n_bands; ++i) {
    for (Index j = 0; j < n_bands; ++j) {
      change(j, i) = between(i, one, j, other) + between(i, other, j, one) -
                     between(i, one, j, one) - between(i, other, j, other);
    }
  }
  const Eigen::VectorXf with_all = change.colwise().sum();
  Eigen::VectorXf with_run = Eigen::VectorXf::Zero(n_bands);
  Swap best;
  for (Index first = n_bands - 1; first > 0; --first) {
    with_run.tail(n_bands - first) += change.col(first).tail(n_bands - first);
    float gain = 0;
    for (Index last = first; last < n_bands; ++last) {
      gain += with_all[last] - 2 * with_run[last];
      if (gain > best.gain) best = {gain, one, other, first, last + 1};
    }
  }
  return best;
}

}  // namespace

Matrix<Index> order_bands(const Eigen::MatrixXf& courses, Index n_sources) {
  std::vector<Index> edges = {0};
  while (edges.back() < courses.cols()) {
    const Index width = std::max<Index>(edges.back() / kQuality, 1);
    edges.push_back(std::min(edges.back() + width, courses.cols()));
  }
  const Index n_bands = std::ssize(edges) - 1;
  Eigen::MatrixXf bands = Eigen::MatrixXf::Zero(courses.rows(), n_bands);
  for (Index band = 0; band < n_bands; ++band) {
    for (Index s = edges[band]; s < edges[band + 1]; ++s) bands.col(band) += courses.col(s);
  }
  bands.resize(courses.rows() / n_sources, n_sources * n_bands);
  for (auto band : bands.colwise()) band.normalize();

  // Near bands have more in common, so their agreement counts for more.
  Eigen::MatrixXf agreement = Eigen::MatrixXf::Zero(bands.cols(), bands.cols());
  for (Index i = 0; i < bands.cols(); ++i) {
    for (Index j = 0; j < i / n_sources * n_sources; ++j) {
      const Index distance = i / n_sources - j / n_sources;
      agreement(i, j) = agreement(j, i) =
          bands.col(i).dot(bands.col(j)) / static_cast<float>(distance);
    }
  }

  Matrix<Index> orders =
      Vector<Index>::LinSpaced(n_sources, 0, n_sources - 1).replicate(1, n_bands);
  for (Index swaps = 0; swaps < kMostSwapsPerSource * n_sources; ++swaps) {
    Swap best;
    for (Index one = 0; one < n_sources; ++one) {
      for (Index other = 0; other < one; ++other) {
        const Swap swap = best_swap(agreement, orders, one, other);
        if (swap.gain > best.gain) best = swap;
      }
    }
    if (best.gain == 0) break;
    for (Index band = best.first; band < best.end; ++band) {
      std::swap(orders(best.one, band), orders(best.other, band));
    }
  }

  Matrix<Index> of_strips(n_sources, courses.cols());
  for (Index band = 0; band < n_bands; ++band) {
    for (Index s = edges[band]; s < edges[band + 1]; ++s) of_strips.col(s) = orders.col(band);
  }
  return of_strips;
}

}  // namespace unbraid::rooms
