# AMD's GPUs by target. The first `support` entry that holds a release counts; with none it does not run.
# `kernel` is the first Linux whose own amdgpu computes on the chip, from AMD's README for ROCm 3.3 and the
# device tables of amdgpu and amdkfd by kernel release. Where it is `unconfirmed`, amdkfd's table of that
# release was not seen; amdgpu has the chip by then, but for gfx950, which is newer than the tables seen.
targets:
  gfx700:
    vendor: amd
    family: Kaveri
    integrated: true
    evidence: &amd "AMD's release notes and compatibility matrix; ids from ROCT-Thunk-Interface"
    ids: 1304 1305 1306 1307 1309 130a 130b 130c 130d 130e 130f 1310 1311 1312 1313 1315 1316 1317 1318 131b
      131c 131d
  gfx701:
    vendor: amd
    family: Hawaii
    kernel: "4.17"
    unconfirmed: kernel
    evidence: *amd
    support:
      - {releases: ..3.5, level: unproven, why: no list of AMD's has it}
    cards: {67b0: "R9 290X, R9 390X", 67b1: "R9 290, R9 390"}
    ids: 67a0 67a1 67a2 67a8 67a9 67aa 67b8 67b9 67ba 67be
  gfx801:
    vendor: amd
    family: Carrizo
    integrated: true
    evidence: *amd
    ids: 9870 9874 9875 9876 9877
  gfx802:
    vendor: amd
    family: Tonga
    evidence: *amd
    cards: {6939: "R9 285, R9 380"}
    ids: 6920 6921 6928 6929 692b 692f 6930 6938
  gfx803:
    vendor: amd
    family: Polaris or Fiji
    kernel: "4.17"
    evidence: *amd
    support:
      - {releases: 3.3..3.5.1, level: supported}
      - {releases: 3.7.., level: broken, evidence: "ROCm/ROCm#1265",
         why: "from 3.7 its rocBLAS gives wrong results such as NaN losses, and AMD dropped it in 4.0"}
    cards: {67df: "RX 470, RX 480, RX 570, RX 580, RX 590", 6fdf: RX 580 2048SP, 67ef: "RX 460, RX 560D",
      67ff: RX 560, 699f: "RX 540, RX 550", 7300: "R9 Fury, R9 Nano", 67c4: Pro WX 7100, 67c7: Pro WX 5100}
    ids: 67c0 67c1 67c2 67c8 67c9 67ca 67cc 67cf 67d0 67e0 67e1 67e3 67e7 67e8 67e9 67eb 694c 694e 694f 6980
      6981 6985 6986 6987 6995 6997 730f
  gfx900:
    vendor: amd
    family: Vega 10
    kernel: "4.18"
    evidence: *amd
    support:
      - {releases: 3.3..4.5, level: supported}
      - {releases: 5.0..6.1, level: unproven, why: AMD dropped it after 4.5 but PyTorch 2.4 is still built for it}
    cards: {687f: "RX Vega 56, RX Vega 64", 6863: Vega Frontier Edition, 6860: MI25, 6861: Pro WX 9100}
    ids: 6862 6864 6867 6868 6869 686a 686b 686c 686d 686e
  gfx902:
    vendor: amd
    family: Raven or Picasso
    integrated: true
    kernel: "4.19"
    evidence: *amd
    support:
      - {releases: 3.3..7.2, level: unproven, override: 9.0.0, evidence: "ROCm/ROCm#2216"}
    ids: 15d8 15dd
  gfx904:
    vendor: amd
    family: Vega 12
    kernel: "5.0"
    evidence: *amd
    support:
      - {releases: 3.3..4.5, level: unproven, why: no list of AMD's has it}
    ids: 69a0 69a1 69a2 69a3 69af
  gfx906:
    vendor: amd
    family: Vega 20
    kernel: "4.20"
    evidence: *amd
    support:
      - {releases: 3.3..5.7, level: supported}
      - {releases: 6.0..6.3, level: works, why: AMD has deprecated it}
      - {releases: 6.4, level: unproven, why: its last release is unconfirmed}
    cards: {66af: Radeon VII, 66a1: "MI50, MI60, Radeon Pro VII"}
    ids: 66a0 66a2 66a3 66a4 66a7
  gfx908:
    vendor: amd
    family: CDNA
    kernel: "5.10"
    evidence: *amd
    support:
      - {releases: 7.11, level: unproven, why: AMD lists it again from 7.12}
      - {releases: 4.0.., level: supported}
    cards: {738c: MI100, 738e: MI100}
    ids: 7388 7390
  gfx90a:
    vendor: amd
    family: CDNA 2
    kernel: "5.14"  # EL9's. Mainline wants exp_hw_support until the updates of 5.15.
    unconfirmed: kernel
    evidence: *amd
    support:
      - {releases: 5.0.., level: supported}
    cards: {7408: MI250X, 740c: "MI250X, MI250", 740f: MI210}
    ids: "7410"
  gfx90c:
    vendor: amd
    family: Renoir or Cezanne
    integrated: true
    kernel: "5.8"
    unconfirmed: kernel
    evidence: *amd
    support:
      - {releases: 4.5..7.2, level: works, override: 9.0.0, evidence: "ROCm/ROCm#2216"}
    ids: 15e7 1636 1638 164c
  gfx942:
    vendor: amd
    family: CDNA 3
    kernel: "6.8"
    unconfirmed: kernel
    evidence: *amd
    support:
      - {releases: 6.0.., level: supported}
    cards: {74a0: MI300A, 74a1: MI300X, 74a2: MI308X, 74a5: MI325X, 74b5: MI300X VF}
    ids: 74a9 74b9 74bd
  gfx950:
    vendor: amd
    family: CDNA 4
    kernel: "6.14"
    unconfirmed: kernel
    evidence: *amd
    support:
      - {releases: 7.0.., level: supported}
    cards: {75a0: MI350X, 75a3: MI355X}
    ids: "75a8"
  gfx1010:
    vendor: amd
    family: Navi 10
    kernel: "5.3"
    evidence: *amd
    support:
      - &packaged {releases: 7.14.., level: unproven, why: AMD packages most libraries for it but does not list it,
         evidence: zml/zml's lock of 7.14}
      - {releases: 5.2, level: works, override: 10.3.0, evidence: "ROCm/ROCm#1735"}
      - {releases: 5.3.., level: broken, why: the override that it needs stopped working in 5.3, evidence: "ROCm/ROCm#2527"}
    cards: {731f: "RX 5600, RX 5600 XT, RX 5700, RX 5700 XT", 7312: Pro W5700}
    ids: 7310 7318 731a 731e
  gfx1011:
    vendor: amd
    family: Navi 12
    kernel: "5.9"
    unconfirmed: kernel
    evidence: *amd
    support:
      - *packaged
      - {releases: 5.2, level: unproven, override: 10.3.0, evidence: inferred from chips of its generation}
    cards: {7362: Pro V520}
    ids: "7360"
  gfx1012:
    vendor: amd
    family: Navi 14
    kernel: "5.5"
    unconfirmed: kernel
    evidence: *amd
    support:
      - *packaged
      - {releases: 5.2, level: works, override: 10.3.0, evidence: "ROCm/ROCm#1735"}
      - {releases: 5.3.., level: broken, why: the override that it needs stopped working in 5.3, evidence: "ROCm/ROCm#2527"}
    cards: {7340: "RX 5500, RX 5500 XT"}
    ids: 7341 7347
  gfx1013:
    vendor: amd
    family: Cyan Skillfish
    integrated: true
    kernel: "5.15"
    evidence: *amd
    support:
      - {releases: 5.2..7.2, level: unproven, why: no list of AMD's has it}
    ids: 13f9 13fa 13fb 13fc 13fe 143f
  gfx1030:
    vendor: amd
    family: Navi 21
    kernel: "5.9"
    unconfirmed: kernel
    evidence: *amd
    support:
      - {releases: 5.0.., level: supported, evidence: AMD lists the W6800 and V620; the RX cards have the same chip}
    cards: {73bf: "RX 6800, RX 6800 XT, RX 6900 XT", 73a5: RX 6950 XT, 73a3: Pro W6800, 73a1: Pro V620}
    ids: 73a0 73a2 73a8 73a9 73ab 73ac 73ad 73ae 73af
  gfx1031:
    vendor: amd
    family: Navi 22
    kernel: "5.11"
    unconfirmed: kernel
    evidence: *amd
    support:
      - *packaged
      - {releases: 5.0..7.2, level: works, override: 10.3.0, evidence: "ROCm/ROCm#1756"}
    cards: {73df: "RX 6700, RX 6700 XT, RX 6750 XT"}
    ids: 73c0 73c1 73c3 73ce 73da 73db 73dc 73dd 73de
  gfx1032:
    vendor: amd
    family: Navi 23
    kernel: "5.12"
    unconfirmed: kernel
    evidence: *amd
    support:
      - *packaged
      - {releases: 5.0..7.2, level: works, override: 10.3.0, evidence: "ROCm/ROCm#1756"}
    cards: {73ff: "RX 6600, RX 6600 XT", 73ef: RX 6650 XT, 73e3: Pro W6600}
    ids: 73e0 73e1 73e2 73e8 73e9 73ea 73eb 73ec 73ed
  gfx1033:
    vendor: amd
    family: Van Gogh
    integrated: true
    kernel: "5.12"
    unconfirmed: kernel
    evidence: *amd
    support:
      - *packaged
      - {releases: 5.0..7.2, level: unproven, override: 10.3.0, evidence: inferred from chips of its generation}
    ids: "163f"
  gfx1034:
    vendor: amd
    family: Navi 24
    kernel: "5.14"
    unconfirmed: kernel
    evidence: *amd
    support:
      - *packaged
      - {releases: 5.0..7.2, level: works, override: 10.3.0, evidence: "ROCm/ROCm#2930"}
    cards: {743f: "RX 6400, RX 6500 XT"}
    ids: 7420 7421 7422 7423 7424
  gfx1035:
    vendor: amd
    family: Rembrandt
    integrated: true
    kernel: "5.15"
    evidence: *amd
    support:
      - *packaged
      - {releases: 5.0..7.2, level: works, override: 10.3.0, evidence: "ROCm/ROCm#2646"}
    cards: {1681: Radeon 680M}
    ids: "164d"
  gfx1036:
    vendor: amd
    family: Raphael
    integrated: true
    kernel: "5.18"
    unconfirmed: kernel
    evidence: *amd
    support:
      - *packaged
      - {releases: 5.3..7.2, level: unproven, override: 10.3.0, evidence: inferred from chips of its generation}
    ids: 13c0 164e
  gfx1100:
    vendor: amd
    family: Navi 31
    kernel: "6.1"
    unconfirmed: kernel
    evidence: *amd
    support:
      - {releases: 5.7.1.., level: supported}
      - {releases: 5.5..5.7.0, level: unproven, why: AMD lists it from 5.7.1}
    cards: {744c: "RX 7900 XT, RX 7900 XTX, RX 7900 GRE", 7448: Pro W7900, 745e: Pro W7800}
    ids: 7449 744a 744b
  gfx1101:
    vendor: amd
    family: Navi 32
    kernel: "6.2"
    unconfirmed: kernel
    evidence: *amd
    support:
      - {releases: 6.4.1.., level: supported}
      - {releases: 5.7..6.4.0, level: works, override: 11.0.0, evidence: "ROCm/ROCm#2590"}
    cards: {747e: "RX 7700 XT, RX 7800 XT", 7470: Pro W7700}
    ids: 7460 7461
  gfx1102:
    vendor: amd
    family: Navi 33
    kernel: "6.2"
    unconfirmed: kernel
    evidence: *amd
    support:
      - {releases: 7.12.., level: supported}
      - {releases: 5.7..7.2, level: works, override: 11.0.0, evidence: "ROCm/ROCm#2627"}
    cards: {7480: "RX 7600, RX 7600 XT"}
    ids: 73f0 7481 7483 7487 7489 748b 7499 749f
  gfx1103:
    vendor: amd
    family: Phoenix
    integrated: true
    kernel: "6.2"
    unconfirmed: kernel
    evidence: *amd
    support:
      - {releases: 7.12.., level: supported}
      - {releases: 5.7..7.2, level: works, override: 11.0.0, evidence: "ROCm/ROCm#4440"}
    cards: {15bf: Radeon 780M}
    ids: "1900"
  gfx1150:
    vendor: amd
    family: Strix Point
    integrated: true
    kernel: "6.10"
    unconfirmed: kernel
    evidence: *amd
    support:
      - {releases: 7.11.., level: supported}
      - {releases: 6.4.., level: unproven, why: AMD's libraries take it up only one by one}
    cards: {150e: "Radeon 880M, Radeon 890M"}
  gfx1151:
    vendor: amd
    family: Strix Halo
    integrated: true
    kernel: "6.10"
    unconfirmed: kernel
    evidence: *amd
    support:
      - {releases: 7.11.., level: supported}
      - {releases: 7.0.2.., level: works, why: users report it, evidence: "ROCm/ROCm#5566"}
      - {releases: 6.2..7.0.1, level: works, override: 11.0.0, evidence: "ROCm/ROCm#4748"}
    cards: {1586: "Radeon 8050S, Radeon 8060S"}
  gfx1152:
    vendor: amd
    family: Krackan
    integrated: true
    kernel: "6.11"
    unconfirmed: kernel
    evidence: *amd
    support:
      - {releases: 7.13.., level: supported}
      - {releases: 6.4..7.2, level: unproven, why: no list of AMD's has it}
    cards: {1114: "Radeon 840M, Radeon 860M"}
  # Sources disagree on its PCI id.
  gfx1153:
    vendor: amd
    family: Ryzen AI
    integrated: true
    evidence: AMD's compatibility matrix for 10.1; zml/zml's lock of 7.14
    support:
      - {releases: 10.1.., level: supported}
      - *packaged
  gfx1200:
    vendor: amd
    family: Navi 44
    kernel: "6.14"
    unconfirmed: kernel
    evidence: *amd
    support:
      - {releases: 6.4.1.., level: supported}
    cards: {7590: "RX 9060, RX 9060 XT"}
  gfx1201:
    vendor: amd
    family: Navi 48
    kernel: "6.14"
    unconfirmed: kernel
    evidence: *amd
    support:
      - {releases: 6.4.1.., level: supported}
    cards: {7550: "RX 9070, RX 9070 XT", 7551: AI Pro R9700}
  gfx1250:
    vendor: amd
    family: gfx12.5
    evidence: zml/zml's lock of 7.14
    support:
      - *packaged
