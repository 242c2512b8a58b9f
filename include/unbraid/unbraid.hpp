// Independent component analysis: the whole public API.
#pragma once

#include <unbraid/array.hpp>
#include <unbraid/compatibility.hpp>
#include <unbraid/constraints.hpp>
#include <unbraid/convolutive.hpp>
#include <unbraid/diagnosis.hpp>
#include <unbraid/independence.hpp>
#include <unbraid/instruction_set.hpp>
#include <unbraid/labels.hpp>
#include <unbraid/metrics.hpp>
#include <unbraid/model.hpp>
#include <unbraid/options.hpp>
#include <unbraid/preparation.hpp>
#include <unbraid/sample_source.hpp>
#include <unbraid/stability.hpp>
#include <unbraid/whitening_model.hpp>
