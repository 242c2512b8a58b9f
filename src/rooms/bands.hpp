// The times and frequencies of speech in a room.
#pragma once

namespace unbraid::rooms {

/// Seconds. The filters need frames that hold a room's strong early echoes.
inline constexpr double kLongFrame = 0.256;
/// Seconds. Speech is sparsest in frames this long, and sources overlap least.
inline constexpr double kShortFrame = 0.064;

/// Hz. Below this, a voice rises and falls as a whole and has nearly all its power. These bins
/// lead the others, which at a high sample rate may hold only noise.
inline constexpr double kLeadingBand = 4000;
/// Hz. Above this, speech has so little power that fewer updates do.
inline constexpr double kSpeechBand = 8000;

}  // namespace unbraid::rooms
