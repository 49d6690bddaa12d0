// Writes `geant4.root` with Geant4's own writer (11.x), which is all in its headers:
// `c++ -I$GEANT4/include/Geant4 geant4.cxx && ./a.out`

#include <tools/wroot/file>
#include <tools/wroot/ntuple>

#include <iostream>

int main()
{
   tools::wroot::file file(std::cout, "geant4.root");
   for (bool is_row_wise : {false, true}) {
      auto ntuple = new tools::wroot::ntuple(file.dir(), is_row_wise ? "rows" : "columns", "", is_row_wise);
      std::vector<double> hits;
      auto n = ntuple->create_column<int>("n");
      auto word = ntuple->create_column_string("word");
      ntuple->create_column_vector_ref<double>("hits", hits);
      ntuple->set_basket_size(300);
      for (int e = 0; e < 50; ++e) {
         n->fill(e), word->fill(std::string(e % 5, 'a' + e % 26)), hits.assign(e % 4, e / 4.);
         ntuple->add_row();
      }
   }
   unsigned int bytes;
   file.write(bytes), file.close();
}
