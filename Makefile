PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
RUN := $(BIN)/python

PAPER_RUNS := visual_svm,text_svm,mixed_svm,hierarchical_svm,mixed_decaf,late_fusion,googlenet_prelu,resnet_pinv,mixed_nmf,ensemble
OUT ?= runs/paper
BENCHMARKS ?= start_up networks pretrained inference files scale review experiments descriptors bovw training extract pdfs panels subcaptions export cluster feeding grouping

.PHONY: demo test lint notebooks paper pretrained splitter bench bench-gpu

demo: $(READY)  ## Train on the drawn demo set and name the report
	$(BIN)/figcls train

test: $(READY)  ## In two processes, whose idle threads leave the cores to each other
	OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest -n 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

notebooks: $(READY)  ## Run the notebooks, which are kept without their outputs
	PATH="$(CURDIR)/$(BIN):$$PATH" jupyter execute notebooks/*.ipynb

paper: $(READY)  ## The paper's ten runs and its Figures 4 and 5: make paper DATA=folder [OUT=folder] [ARGS="seed=1"]
	@test -n "$(DATA)" || { echo "Name the data: make paper DATA=path/to/imageclef"; exit 2; }
	$(RUN) -m figcls train --multirun protocol=paper experiment=$(PAPER_RUNS) "data.path=$(DATA)" "out=$(OUT)" $(ARGS); \
	status=$$?; $(RUN) -m figcls.report.paper "$(OUT)" && exit $$status

pretrained: $(READY)  ## Build the shipped model from a folder's manifest.csv and not_panels.csv: make pretrained DATA=folder
	@test -n "$(DATA)" || { echo "Name the data: make pretrained DATA=path/to/panels"; exit 2; }
	$(RUN) -m figcls train experiment=pretrained out=runs/pretrained overwrite=true $(ARGS) \
	  "data.path=[$(DATA)/manifest.csv$$(test -f "$(DATA)/not_panels.csv" && echo ",$(DATA)/not_panels.csv")]"
	$(RUN) -m figcls.models.pretrained runs/pretrained

splitter: $(READY)  ## Train the panel splitter on a folder's compounds/ and panels/: make splitter DATA=folder
	@test -n "$(DATA)" || { echo "Name the data: make splitter DATA=path/to/data"; exit 2; }
	$(RUN) -m figcls.curation.panels.training "$(DATA)" $(ARGS)

bench: $(READY)  ## Time figcls beside its peers; needs FIGCLS_TEST_DATA
	for name in $(BENCHMARKS); do $(RUN) benchmarks/$$name.py || exit; done

bench-gpu: $(READY)  ## The GPU's rates, its tests and `make paper`, within ten minutes; needs FIGCLS_TEST_DATA
	$(RUN) benchmarks/gpu.py $(PARTS)

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
