// A room's filters, laid out for SIMD across bins, and applying them to a spectrogram.
#pragma once

#include <unbraid/convolutive.hpp>

#include "rooms/spectrogram.hpp"

namespace unbraid::rooms {

/// The lags of an unmixing filter: the past, and last the present. The past begins two frames
/// back, since the frame before overlaps the present so far that it predicts the source itself.
std::vector<Index> unmixing_lags(Index n_past);

/// The other sources' rows, each from `reach` frames ahead to as many back.
RowList<BinValues> crosstalk_rows(const Spectrogram& y, Index strip, Index source, Index reach);

/// Takes what `taps` predict from `crosstalk_rows` out of a source.
void cancel_crosstalk(Spectrogram& y, Index strip, Index source, Index reach, const BinValues* taps,
                      Scratch& scratch);

/// The cells of each strip are ordered as the columns of ConvolutiveModel's filters.
struct RoomFilters {
  Index n_sources = 0;
  Index n_microphones = 0;
  Strips<BinValues> unmixing;
  Strips<BinValues> crosstalk;
  Strips<BinValues> responses;

  static RoomFilters of(const ConvolutiveModel& model);
  void store_in(ConvolutiveModel& model) const;

  [[nodiscard]] Index n_past() const { return unmixing.size() / (n_sources * n_microphones) - 1; }
  [[nodiscard]] Index reach() const {
    return n_sources == 1 ? 0 : crosstalk.size() / (n_sources * (n_sources - 1)) / 2;
  }
  [[nodiscard]] Index n_lags() const { return responses.size() / (n_sources * n_microphones); }

  /// The sources without their late echoes, at an arbitrary gain in each bin.
  [[nodiscard]] Spectrogram separate(const Spectrogram& x, const Execution& execution) const;
  /// Those sources as a microphone hears them: with their late echoes, or `dry`.
  [[nodiscard]] Spectrogram heard_at(Index microphone, bool dry, const Spectrogram& y,
                                     const Execution& execution) const;
};

}  // namespace unbraid::rooms
