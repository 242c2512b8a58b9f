#include "whitening/data_checks.hpp"

#include "numeric/require.hpp"

namespace unbraid {
namespace {

[[noreturn]] void refuse_wide(const SampleStream& x) {
  refuse("too few samples: the data has ", x.n_samples(), " samples (rows) of ", x.n_channels(),
         " channels (columns), and needs many more samples than channels; if it is channels x "
         "samples, transpose it");
}

}  // namespace

void validate_shape(const SampleStream& x) {
  require(x.n_samples() > 0 && x.n_channels() > 0, "the data is empty: it has ", x.n_samples(),
          " samples of ", x.n_channels(), " channels");
  if (x.n_channels() <= kMaxChannels) return;
  if (x.n_channels() > x.n_samples()) refuse_wide(x);
  refuse("the data has ", x.n_channels(), " channels, but the limit is ", kMaxChannels);
}

void require_enough_samples(const SampleStream& x) {
  require(x.n_samples() > 1, "too few samples: the data has 1 sample (row) of ", x.n_channels(),
          " channels (columns); if it is channels x samples, transpose it");
  // Somewhat more channels than samples can do, if the rank turns out low.
  if (x.n_channels() > 2 * x.n_samples()) refuse_wide(x);
}

void require_rank(Index rank, const SampleStream& x, Index needed) {
  if (rank == 0) {
    throw NoSignal(
        "the data holds no signal: every channel is constant, to the precision it is stored in");
  }
  if (rank >= x.n_samples() - 1 && x.n_channels() >= x.n_samples()) refuse_wide(x);
  require(rank >= needed, "n_components is ", needed, ", but the data's rank is only ", rank,
          ": some of its ", x.n_channels(),
          " channels are flat or combinations of others, as after average referencing; ask for at "
          "most ",
          rank, ", or leave n_components unset");
}

}  // namespace unbraid
