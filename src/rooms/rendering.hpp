// Applying a room's filters to a recording of any length, a block at a time.
#pragma once

#include <functional>

#include "rooms/filters.hpp"

namespace unbraid::rooms {

class Renderer {
 public:
  /// One block of a recording, separated.
  struct Block {
    /// Where it starts in the recording, and its samples as they were read.
    Index first;
    SampleBlock input;
    /// What `heard_at` must be multiplied by.
    double scale;
    /// Samples × sources: all the sources as a microphone hears them, with late echoes or dry.
    std::function<Sound(Index microphone, bool dry)> heard_at;
  };

  /// `model` must outlive this.
  explicit Renderer(const ConvolutiveModel& model);

  /// Hands over the samples [first, first + count) in order.
  void render(const SampleStream& x, Index first, Index count, Execution& execution,
              const std::function<void(const Block&)>& take) const;

 private:
  /// Takes out what no filter can: the others' last traces, where a source itself is quiet.
  void mask(Eigen::Ref<Sound> sources, const Execution& execution) const;

  const ConvolutiveModel* model_;
  RoomFilters filters_;
  ShortTimeTransform long_frames_;
  ShortTimeTransform short_frames_;
};

}  // namespace unbraid::rooms
