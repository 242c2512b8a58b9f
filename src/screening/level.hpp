// A level that all sources share, such as a gain that wanders. Dividing every channel by it leaves
// the mixing as it is, and makes the sources independent again.
#pragma once

#include "screening/gauge.hpp"

namespace unbraid {

/// The mean power within `reach` samples of each cell, or NaN where there are none.
Eigen::ArrayXd mean_power(const Eigen::ArrayXd& power, const Loudness& cells, Index reach);

/// The power that each cell would have without short disturbances: a running median, which follows
/// a step at once. Without `in_order`, the one median of all.
Eigen::ArrayXd usual_power(const Loudness& cells, bool in_order);

/// Whether the power of these signals, in memory, rises and falls by more than chance.
bool level_varies(const Samples& signals);

/// Whether these separated signals, in memory, rise and fall together more than each on its own.
bool level_is_shared(const Samples& signals);

/// `x` about `rest`, divided by the root of `power`, which has an entry for each of `cells`.
SharedStream divided(const SharedStream& x, const Eigen::ArrayXd& power, const Loudness& cells,
                     const Eigen::VectorXd& rest);

/// `x` divided by its level. The gauge's sample is a part of it.
SharedStream levelled(const SharedStream& x, Gauge<double> gauge);

}  // namespace unbraid
