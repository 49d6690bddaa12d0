// ROOT's side of `bulkio_modern.py`: `modern write FOLDER`, or `modern floats|lists FILE THREADS`.

#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleReader.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <ROOT/RVec.hxx>
#include <TFile.h>
#include <TROOT.h>
#include <TRandom3.h>
#include <TTree.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

using Floats = std::vector<float>;
TRandom3 generator(1);

// Rounded, as a detector's readings are, so that the codec gains something.
float number() { return std::round(generator.Gaus(0, 120)) / 4; }

Floats numbers()
{
   Floats list(generator.Poisson(4));
   std::generate(list.begin(), list.end(), number);
   return list;
}

// Four fields, with all of ROOT's defaults.
template <class F>
void ntuple(const std::string &path, int entries, F make)
{
   auto model = ROOT::RNTupleModel::Create();
   std::vector<std::shared_ptr<decltype(make())>> values;
   for (auto name : {"x0", "x1", "x2", "x3"}) values.push_back(model->MakeField<decltype(make())>(name));
   auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "events", path);
   for (int entry = 0; entry < entries; ++entry) {
      for (auto &value : values) *value = make();
      writer->Fill();
   }
}

void write(const std::string &folder)
{
   ntuple(folder + "/floats.root", 4000000, number);
   ntuple(folder + "/lists.root", 1000000, numbers);
   TFile file((folder + "/nested.root").c_str(), "RECREATE", "", 505);
   TTree tree("events", "");
   std::vector<Floats> nested;
   tree.Branch("x0", &nested);
   for (int entry = 0; entry < 300000; ++entry) {
      nested.resize(generator.Poisson(4));
      std::generate(nested.begin(), nested.end(), numbers);
      tree.Fill();
   }
   tree.Write();
}

struct Column {
   Floats values;
   std::vector<std::uint64_t> offsets{0};

   void append(const float *first, std::size_t count) { values.insert(values.end(), first, first + count); }

   // The bulk API lays the elements of all its `RVec`s side by side.
   void append(const ROOT::RVec<float> *first, std::size_t count)
   {
      const auto before = offsets.back();
      for (auto list = first; list < first + count; ++list) offsets.push_back(offsets.back() + list->size());
      append(first->data(), offsets.back() - before);
   }
};

// Each field as one array, through the bulk API, which is ROOT's fastest.
template <class T>
std::vector<Column> read(const char *path)
{
   constexpr std::uint64_t kStep = 16384;
   const std::string names[] = {"x0", "x1", "x2", "x3"};
   auto model = ROOT::RNTupleModel::Create();
   for (auto &name : names) model->MakeField<T>(name);
   auto reader = ROOT::RNTupleReader::Open(std::move(model), "events", path);
   const auto &descriptor = reader->GetDescriptor();
   std::vector<Column> columns(4);
   std::vector<ROOT::RFieldBase::RBulkValues> bulks;
   for (int k = 0; k < 4; ++k) {
      bulks.push_back(reader->GetModel().CreateBulk(names[k]));
      const bool is_list = !std::is_same_v<T, float>;
      auto field = descriptor.FindFieldId(names[k]);
      if (is_list) field = descriptor.FindFieldId("_0", field);
      columns[k].values.reserve(descriptor.GetNElements(descriptor.FindPhysicalColumnId(field, 0, 0)));
      if (is_list) columns[k].offsets.reserve(reader->GetNEntries() + 1);
   }
   for (std::uint64_t cluster = 0; cluster < descriptor.GetNClusters(); ++cluster) {
      const auto entries = descriptor.GetClusterDescriptor(cluster).GetNEntries();
      for (int k = 0; k < 4; ++k)
         for (std::uint64_t first = 0; first < entries; first += kStep) {
            const auto count = std::min<std::uint64_t>(kStep, entries - first);
            const auto values = bulks[k].ReadBulk(ROOT::RNTupleLocalRange(cluster, first, first + count));
            columns[k].append(static_cast<T *>(values), count);
         }
   }
   return columns;
}

int main(int, char **argv)
{
   if (argv[1] == std::string("write")) return write(argv[2]), 0;
   if (const int threads = std::stoi(argv[3]); threads > 1) ROOT::EnableImplicitMT(threads);
   const auto whole = argv[1] == std::string("lists") ? read<ROOT::RVec<float>> : read<float>;
   // The first read also starts ROOT's interpreter.
   const Floats first = whole(argv[2])[0].values;
   std::vector<double> times;
   for (int round = 0; round < 7; ++round) {
      const auto start = std::chrono::steady_clock::now();
      whole(argv[2]);
      times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
   }
   std::sort(times.begin(), times.end());
   std::printf("sum %.17g\nseconds %g\n", std::accumulate(first.begin(), first.end(), 0.0), times[3]);
}
