# As a script, fails where CMake is too old to build unbraid.
cmake_minimum_required(VERSION 4.4)
