// Applying a ConvolutiveModel.
#include <algorithm>
#include <unbraid/convolutive.hpp>

#include "numeric/require.hpp"
#include "passes/blocks.hpp"
#include "rooms/plan.hpp"
#include "rooms/rendering.hpp"

namespace unbraid {
namespace {

using rooms::Renderer;
using rooms::Sound;

bool are_distinct_and_below(std::vector<Index> indices, Index end) {
  std::ranges::sort(indices);
  return std::ranges::adjacent_find(indices) == indices.end() &&
         std::ranges::all_of(indices, [&](Index i) { return i >= 0 && i < end; });
}

void check_filters(const char* name, const ConvolutiveModel::Filters& filters, Index n_bins,
                   Index n_pairs, Index fewest_lags, Index most_lags) {
  const Index n_lags = n_pairs == 0 ? fewest_lags : filters.cols() / n_pairs;
  require(filters.rows() == n_bins && filters.cols() == n_lags * n_pairs && n_lags >= fewest_lags &&
              n_lags <= most_lags,
          "the model's ", name, " has the wrong shape");
  require(filters.allFinite(), "the model's ", name, " holds NaN or infinity");
}

/// Calls write(block, at) for each block, where at(sample of the block, column) lies in `out`.
template <class Write>
void apply(const ConvolutiveModel& model, const SampleStream& x, const OutputBlock& out,
           Index width, const ConvolutiveRun& run, const Write& write) {
  model.validate();
  require(!x.is_complex() && parts_of(out.type) == 1, "a room's model takes real samples only");
  require(x.n_channels() == model.n_channels(), "the sound has ", x.n_channels(),
          " channels, but the model has ", model.n_channels());
  require(out.n_channels == width, "the output has ", out.n_channels, " columns, not ", width);
  require(run.first >= 0 && run.first + out.n_samples <= x.n_samples(), "samples ", run.first,
          " to ", run.first + out.n_samples, " are asked for, but the sound has ", x.n_samples());
  Execution execution(run.n_threads, run.progress);
  execution.begin("separating");
  Renderer(model).render(x, run.first, out.n_samples, execution, [&](const Renderer::Block& block) {
    rooms::with_elements(out, [&](const auto& at) {
      write(block, [&, offset = block.first - run.first](Index t, Index column) -> auto& {
        return at(offset + t, column);
      });
    });
  });
}

template <class At>
void put_components(const ConvolutiveModel& model, const Sound& sources, double scale,
                    Index first_column, const At& at) {
  for (Index t = 0; t < sources.rows(); ++t) {
    for (Index k = 0; k < model.n_components(); ++k) {
      at(t, first_column + k) = scale * sources(t, model.components[k]);
    }
  }
}

}  // namespace

void ConvolutiveModel::validate() const {
  using rooms::ShortTimeTransform;
  constexpr Index kLongest = rooms::Spectrogram::kLongestLag;
  rooms::check_sample_rate(sample_rate);
  require(ShortTimeTransform::takes_hop(hop), "the model's hop of ", hop, " is not a valid one");
  require(n_sources >= 1 && n_sources <= n_channels() && n_channels() <= kMostMicrophones,
          "the model cannot have ", n_sources, " sources and ", n_channels(), " microphones");
  const Index n_bins = ShortTimeTransform::n_bins(hop);
  const Index n_pairs = n_sources * (n_sources - 1);
  check_filters("unmixing", unmixing, n_bins, n_sources * n_channels(), 1, kLongest);
  check_filters("crosstalk", crosstalk, n_bins, n_pairs, 1, kLongest);
  check_filters("responses", responses, n_bins, n_sources * n_channels(), 1, kLongest);
  require(n_pairs == 0 || crosstalk.cols() / n_pairs % 2 == 1,
          "the model's crosstalk needs an odd number of lags");
  require(mean.allFinite(), "the model's mean holds NaN or infinity");
  require(!components.empty() && are_distinct_and_below(components, n_sources),
          "the model's components must be different ones of its ", n_sources, " sources");
  require(reference >= 0 && reference < n_channels(), "the model's reference is ", reference,
          ", but it has ", n_channels(), " microphones");
}

void ConvolutiveModel::transform(const SampleStream& x, const OutputBlock& out,
                                 const ConvolutiveRun& run) const {
  apply(*this, x, out, n_components(), run, [&](const Renderer::Block& block, const auto& at) {
    put_components(*this, block.heard_at(reference, dereverberate), block.scale, 0, at);
  });
}

void ConvolutiveModel::images(const SampleStream& x, const OutputBlock& out,
                              const ConvolutiveRun& run) const {
  const Index width = n_channels() * n_components();
  apply(*this, x, out, width, run, [&](const Renderer::Block& block, const auto& at) {
    for (Index m = 0; m < n_channels(); ++m) {
      put_components(*this, block.heard_at(m, false), block.scale, m * n_components(), at);
    }
  });
}

void ConvolutiveModel::remove(const SampleStream& x, const std::vector<Index>& unwanted,
                              const OutputBlock& out, const ConvolutiveRun& run) const {
  for (const Index k : unwanted) {
    require(k >= 0 && k < n_components(), "there is no component ", k, ": the model has ",
            n_components(), ", numbered from 0");
  }
  apply(*this, x, out, n_channels(), run, [&](const Renderer::Block& block, const auto& at) {
    for (Index m = 0; m < n_channels(); ++m) {
      Eigen::VectorXf sum = Eigen::VectorXf::Zero(block.input.n_samples);
      const Sound sources = unwanted.empty() ? Sound() : block.heard_at(m, false);
      for (Index k = 0; k < n_components(); ++k) {
        if (std::ranges::contains(unwanted, k)) sum += sources.col(components[k]);
      }
      rooms::with_elements(block.input, [&](const auto& input) {
        for (Index t = 0; t < sum.size(); ++t) at(t, m) = input(t, m) - block.scale * sum[t];
      });
    }
  });
}

}  // namespace unbraid
