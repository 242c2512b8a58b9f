#include "whitening/weighed.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/require.hpp"

namespace unbraid {

SharedStream weighed(const SampleStream& x, const Eigen::VectorXd& sample_weight,
                     std::vector<Index> breaks) {
  const Index n_samples = x.n_samples();
  for (const Index sample : breaks) {
    require(0 <= sample && sample <= n_samples, "breaks holds ", sample,
            ", but a break must be from 0 to the number of samples, ", n_samples);
  }
  std::erase_if(breaks, [&](Index sample) { return sample == 0 || sample == n_samples; });
  std::ranges::sort(breaks);
  breaks.erase(std::ranges::unique(breaks).begin(), breaks.end());
  if (sample_weight.size() == 0) {
    return breaks.empty() ? borrowed(x) : timed(borrowed(x), {std::move(breaks)});
  }

  require(sample_weight.size() == n_samples, "sample_weight has ", sample_weight.size(),
          " entries, but needs one for each of the ", n_samples, " samples");
  Kept kept;
  for (Index t = 0; t < n_samples; ++t) {
    const double weight = sample_weight(t);
    require(std::isfinite(weight) && weight >= 0, "sample_weight is ", weight, " at sample ", t,
            ", but must be finite and not negative");
    if (weight > 0) kept.add(t, t + 1);
  }
  require(kept.size() > 0, "sample_weight is zero for every sample, so none is left");
  return abridged(timed(borrowed(x), {std::move(breaks), sample_weight}), std::move(kept));
}

}  // namespace unbraid
