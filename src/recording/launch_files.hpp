// Decides which launches share a launch file, and writes those files and their data.
#pragma once

#include "formats/workload/workload_writer.hpp"
#include "recording/launch_text.hpp"
#include "recording/record.hpp"
#include "recording/tuning.hpp"

namespace wavecast::internal::recording {

class LaunchFiles {
 public:
  LaunchFiles(const Gpu& gpu, Folder& folder, Context& context)
      : gpu_(gpu), folder_(folder), context_(context) {}

  struct Place {
    uint32_t file = 0;
    const std::vector<Number>* numbers = nullptr;
  };
  Place add(const BoundLaunch& bound, Buffers& buffers, const BufferReader& read);

  void write() const;
  // Fills in its name, its launch file and its parameters.
  void describe(const Place& place, ListedStep& step) const;

  std::vector<RecordedFile> summaries() const;
  std::vector<std::string> notes() const;
  std::vector<std::string> warnings() const;

 private:
  // Launches that differ only in numbers, and in what their buffers hold.
  struct Family {
    const Kernel* kernel = nullptr;
    Launch launch;
    LaunchText text;
    Tuning tuning;
    std::string name;
    std::set<std::vector<Number>> points;
    std::vector<bool> varies;  // By number.
    std::map<std::string, uint32_t> files_by_versions;
    std::map<std::vector<std::string>, uint32_t> files_by_contents;
    std::vector<uint32_t> files;
    uint32_t latest_file = 0;
    int64_t launches = 0;
    int64_t next_look = 0;  // The launch at which its buffers are next compared.
    int64_t gap = 1;
    int64_t unseen = 0;  // Launches whose buffers had changed, and were not looked at.
    uint64_t stored_bytes = 0;
    bool has_uncomputed_data = false;
  };
  struct File {
    Family* family = nullptr;
    std::string name;
    std::vector<std::string> contents;             // The keys that give each stored buffer's.
    const std::vector<Number>* numbers = nullptr;  // Of its first launch.
    int64_t launches = 0;
    std::map<uint64_t, double>
        reuse;  // The bytes that it reads, by what came since their last use.
    uint64_t host_bytes = 0;
  };

  uint32_t choose_file(Family& family, const LaunchText& own, const std::vector<Number>& numbers,
                       const BufferReader& read);
  std::string store(const LaunchText::Stored& stored, std::string_view bytes,
                    std::vector<std::string>& new_files);
  bool does_same_work(const File& known, const File& candidate) const;
  std::string text_of(const File& file) const;

  const Gpu& gpu_;
  Folder& folder_;
  Context& context_;
  std::map<std::pair<const Kernel*, std::string>, Family> families_;
  std::vector<File> files_;
  std::set<std::string> data_files_;
};

}  // namespace wavecast::internal::recording
