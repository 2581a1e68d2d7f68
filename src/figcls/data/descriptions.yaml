# What each ImageCLEF class `looks` like, as phrases for SigLIP's text encoder, and the `words` by which a caption names it.
# A word matches in any case unless it has capitals, and * stands for any letters.
# A user's class counts as one of these if its name holds one of the `words` or `names`. Those are ambiguous in captions.
# After a change to `looks`, run tools/embed_looks.py.
DRUS:
  looks: [an ultrasound image, an echocardiogram, a colour Doppler sonogram, an optical coherence tomography scan of the retina, an obstetric ultrasound scan, an intravascular ultrasound image]
  words: [ultraso*, sonogra*, echocardio*, echogra*, doppler, transducer, hypoechoic, hyperechoic, anechoic, echogenic, US, USG, TTE, TEE, EUS, IVUS, OCT, optical coherence]
DRMR:
  looks: [an MRI scan, a magnetic resonance image of the brain, a sagittal T2-weighted MRI of the spine, a cardiac MRI, an MRI of the abdomen and pelvis, an MRI of a knee joint, a diffusion-weighted MRI, a breast MRI]
  words: [MRI, MR, MRA, MRCP, CMR, fMRI, magnetic resonance, T1, T2, T1W*, T2W*, FLAIR, STIR, DWI, gadolinium, hyperintens*, hypointens*]
DRCT:
  looks: [a CT scan, an axial computed tomography image of the abdomen, a CT scan of the chest and lungs, a head CT scan, a coronal CT scan of bone, a contrast-enhanced CT of the neck, a micro-CT slice]
  words: [CT, CECT, HRCT, CBCT, MDCT, CTA, computed tomogra*, computerized tomogra*, computerised tomogra*, hypodens*, hyperdens*]
DRXR:
  looks: [an X-ray radiograph, a chest X-ray, an X-ray of bones and joints, a panoramic dental radiograph, a mammogram, a barium X-ray study, an abdominal radiograph, a cholangiogram, a fluoroscopy image with a needle]
  words: [x-ray*, xray*, radiograph, radiographs, radiography, roentgen*, mammogra*, CXR, barium, orthopantomo*, anteroposterior, plain film]
DRAN:
  looks: [an angiogram, a coronary angiography image, a digital subtraction angiogram of blood vessels, a fluoroscopy image with a catheter, a CT angiography of arteries, an MR angiography of the cerebral vessels]
  words: [angiogra*, arteriogra*, venogra*, aortogra*, ventriculogra*, DSA, catheter*, emboli*ation]
DRPE:
  looks: [a PET scan, a whole-body FDG PET maximum intensity projection, a PET image of the brain, a nuclear medicine scintigram]
  words: [PET, positron, FDG, SPECT, scintigra*, SUV*]
DRCO:
  looks: [a fused PET/CT scan with a coloured hot spot, a SPECT/CT fusion image, a PET/MRI colour overlay on a grey scan, an fMRI activation map overlaid on a brain MRI]
  words: [PET/CT, PET-CT, SPECT/CT, SPECT-CT, PET/MR*, PET-MR*, fused, fusion imag*, tomography/computed, tomography-computed]
DVDM:
  looks: [a clinical photograph of a skin lesion, a dermoscopy image of a mole, a photograph of a skin rash, a close-up of melanoma on skin, a photograph of a skin wound or ulcer]
  words: [skin, dermoscop*, dermatoscop*, rash, erythema*, papule*, cutaneous, nevus, naevus]
DVEN:
  looks: [an endoscopy image, a colonoscopy image of the mucosa, a laparoscopic view, a bronchoscopy image, an arthroscopic view, a gastroscopy image of the stomach]
  words: [endoscop*, colonoscop*, gastroscop*, laparoscop*, bronchoscop*, arthroscop*, cystoscop*, laryngoscop*, thoracoscop*, esophagogastro*]
DVOR:
  looks: [an intraoperative photograph of surgery, a photograph of a gross pathology specimen, a fundus photograph of the retina, an intraoral photograph of teeth, a clinical photograph of an eye, a photograph of dissected organs and tumours]
  words: [intraoperative*, intra-operative*, gross, macroscopic*, resected, surgical specimen, fundus, intraoral, slit-lamp, excised]
DSEE:
  looks: [an EEG recording with many channels, electroencephalogram traces of a seizure]
  words: [EEG, electroencephalo*, ictal, interictal]
DSEC:
  looks: [an electrocardiogram, a 12-lead ECG on grid paper, an ECG rhythm strip]
  words: [ECG, EKG, electrocardiogra*, QRS, 12-lead, sinus rhythm]
DSEM:
  looks: [an EMG signal with bursts of muscle activity, electromyography traces]
  words: [EMG, sEMG, electromyogra*]
DMLI:
  looks: [a histology slide stained with H&E, an immunohistochemistry micrograph, a phase contrast light micrograph of cultured cells, a bright-field microscope image, a blood smear under the microscope, cells stained with crystal violet, a grey differential interference contrast micrograph of a cell, a stained brain section, a stereo microscope image of an embryo or larva, an in situ hybridisation micrograph]
  words: [H&E, hematoxylin, haematoxylin, histolog*, histopatholog*, immunohistochem*, IHC, light micro*, optical micro*, photomicrograph*, phase contrast, phase-contrast, bright field, bright-field, brightfield, DIC, giemsa, trichrome, crystal violet, in situ hybrid*]
DMEL:
  names: [SEM]
  looks: [a scanning electron micrograph, an SEM image of a surface with a scale bar, an SEM image of particles]
  words: [scanning electron, SEM imag*, SEM micro*, SEM photo*, SEM analys*, FESEM, FE-SEM]
DMTR:
  looks: [a transmission electron micrograph, a TEM image of cell ultrastructure, a TEM image of nanoparticles, a negative stain or cryo-EM micrograph, cryo-EM 2D class averages of particles, a TEM thin section of mitochondria and membranes]
  words: [transmission electron, TEM, HRTEM, ultrastructur*, immunogold, negative stain*, negative-stain*, cryo-EM, cryo-electron]
DMFL:
  looks: [a fluorescence microscopy image, a confocal immunofluorescence image of cells, nuclei stained blue with DAPI, a greyscale fluorescence image of cells on black, GFP-labelled neurons, a fluorescent zebrafish or Drosophila embryo, a fluorescence kymograph, a fluorescent tissue section, one grey channel of a fluorescence image of a cell monolayer]
  words: [fluorescen*, immunofluoresc*, confocal, DAPI, hoechst, phalloidin, GFP, two-photon, TIRF]
D3DR:
  looks: [a 3D rendering, a ribbon diagram of a protein structure, a 3D model of a ligand in a binding pocket, a 3D volume rendered CT reconstruction, a 3D surface model of the brain, a cryo-EM density map, a finite element mesh model, a 3D volume rendering of the heart and vessels, a ball-and-stick model of a molecule, molecular orbital isosurfaces, a CAD rendering of a device]
  words: [3D, 3-D, three-dimensional, volume render*, volume-render*, crystal structure*, docking, docked, ribbon, PDB, superposition, density map]
GTAB:
  looks: [a table with rows and columns of numbers, a table of text, a questionnaire form]
  words: [table, questionnaire, checklist]
GPLI:
  looks: [a listing of source code, pseudocode of an algorithm, an XML code snippet]
  words: [source code, pseudocode, pseudo-code, listing, snippet, XML, script]
GFIG:
  names: [chart]
  looks: [a bar chart, a line graph, a scatter plot, a box plot, a heat map, a histogram, a pie chart, a Venn diagram, a phylogenetic tree, a spectrum plot, a Kaplan-Meier survival curve, a flow cytometry plot, a forest plot, a UMAP or t-SNE plot of cells, a violin plot, an energy level diagram, a contour or surface plot, a volcano plot, a dot plot with error bars, an NMR or mass spectrum, electrophysiology current traces, a map with statistical data]
  words: [plot*, graph, graphs, curve*, histogram*, heatmap*, heat map*, boxplot*, venn, phylogen*, dendrogram, spectra, spectrum, error bar*, quantification, distribution*, correlation*]
GSCR:
  looks: [a screenshot of a software window, a screenshot of a web page, a graphical user interface with menus and buttons, a mobile app screen]
  words: [screenshot*, screen shot*, screen capture*, user interface, web interface, GUI, web page, webpage, website, homepage]
GFLO:
  looks: [a flowchart with boxes and arrows, a PRISMA or CONSORT flow diagram, a workflow diagram of steps, a decision tree flowchart, a hierarchy chart of text boxes, a state diagram with circles and arrows]
  words: [flowchart*, flow chart*, flow-chart*, flow diagram*, workflow*, work flow, PRISMA, CONSORT, pipeline, decision tree]
GSYS:
  names: [diagram]
  looks: [a schematic diagram, a diagram of a cell signalling pathway, a schematic of an experimental setup, a block diagram of a system architecture, a cartoon model of a molecular mechanism, a network diagram of nodes and edges, a timeline of an experimental design, a neural network architecture diagram, an electrical circuit diagram, a protein interaction network, a schematic of a mouse experiment]
  words: [schematic*, schema, overview, proposed model, working model, pathway*, architecture, setup, set-up, experimental design, illustration, network*, mechanism*, framework]
GGEN:
  names: [sequence]
  looks: [a multiple sequence alignment, a DNA sequence of letters, a gene structure map with exons, a diagram of protein domains, a plasmid map, genome browser tracks, a sequence logo, ChIP-seq read coverage tracks along a gene, an RNA secondary structure diagram, a Sanger sequencing chromatogram, a circular genome map]
  words: [alignment*, exon*, intron*, locus, loci, construct, constructs, domain structure*, domain organi*, domain architecture*, plasmid, gene structure*, genome browser, nucleotide*, amino acid sequence*, primer*]
GGEL:
  names: [western]
  looks: [a western blot, an agarose gel electrophoresis with DNA bands, an SDS-PAGE gel stained with Coomassie, a two-dimensional protein gel, a thin-layer chromatography plate, a fluorescent DNA gel with a ladder, immunoblot bands with kDa markers]
  words: [blot*, immunoblot*, gel, gels, SDS-PAGE, electrophore*, immunoprecipit*, coomassie, lane, lanes, kDa, loading control]
GCHE:
  names: [molecule, chemistry]
  looks: [a chemical structure, a skeletal formula of a molecule, a chemical reaction scheme, a 2D ligand interaction diagram]
  words: [chemical structure*, molecular structure*, structural formula*, synthesis of, synthetic route*, reagents and conditions, reaction scheme]
GMAT:
  looks: [a mathematical equation, mathematical formulas typeset in LaTeX]
  words: [equation*, formula, formulas, formulae]
GNCP:
  looks: [a photograph of an animal, a photograph of laboratory equipment, a photograph of plants, a photograph of a Petri dish, a photograph of people, a photograph of a landscape, a photograph of an object, a photograph of an insect specimen, a photograph of bacterial colonies on agar plates, a photograph of test tubes and vials, a photograph of a laboratory mouse]
  words: [photograph*, photo, photos, holotype, habitus]
GHDR:
  looks: [a hand-drawn sketch, an anatomical illustration, a line drawing of a specimen, a cartoon drawing]
  words: [drawing*, sketch*, hand-drawn, line art]
