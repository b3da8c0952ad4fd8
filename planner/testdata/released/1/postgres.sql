--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: advice; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.advice (
    id bigint NOT NULL,
    state text NOT NULL,
    expires bigint NOT NULL,
    decided_by text NOT NULL,
    decided_at bigint NOT NULL,
    detail text NOT NULL,
    live boolean NOT NULL,
    document text NOT NULL
);


--
-- Name: advice_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.advice ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.advice_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: books; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.books (
    id integer NOT NULL,
    books bytea NOT NULL,
    CONSTRAINT books_id_check CHECK ((id = 1))
);


--
-- Name: checkpoints; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.checkpoints (
    cluster text NOT NULL,
    id text NOT NULL,
    submitted bigint NOT NULL,
    site text NOT NULL
);


--
-- Name: copies; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.copies (
    dataset text NOT NULL,
    site text NOT NULL,
    state text NOT NULL,
    since bigint NOT NULL,
    failures bigint NOT NULL,
    cause text NOT NULL
);


--
-- Name: cycles; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.cycles (
    id bigint NOT NULL,
    planned boolean NOT NULL,
    summary text NOT NULL,
    states bytea,
    snapshot bytea,
    plan bytea
);


--
-- Name: cycles_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.cycles ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.cycles_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: dayahead_schema; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.dayahead_schema (
    version bigint NOT NULL,
    dirty boolean NOT NULL
);


--
-- Name: fitted; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.fitted (
    id integer NOT NULL,
    revision bigint NOT NULL,
    document bytea NOT NULL,
    CONSTRAINT fitted_id_check CHECK ((id = 1))
);


--
-- Name: forecast; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.forecast (
    id integer NOT NULL,
    model bytea NOT NULL,
    CONSTRAINT forecast_id_check CHECK ((id = 1))
);


--
-- Name: halt; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.halt (
    id integer NOT NULL,
    who text NOT NULL,
    at bigint NOT NULL,
    CONSTRAINT halt_id_check CHECK ((id = 1))
);


--
-- Name: jobs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.jobs (
    cluster text NOT NULL,
    id text NOT NULL,
    owner text NOT NULL,
    submitted bigint NOT NULL,
    restarts bigint NOT NULL,
    seen bigint NOT NULL
);


--
-- Name: journal; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.journal (
    id bigint NOT NULL,
    at bigint NOT NULL,
    cluster text NOT NULL,
    job text NOT NULL,
    submitted bigint NOT NULL,
    kind text NOT NULL,
    object text NOT NULL,
    field text NOT NULL,
    old_value text NOT NULL,
    new_value text NOT NULL,
    original text NOT NULL,
    once boolean NOT NULL,
    reason text NOT NULL,
    benefits text NOT NULL,
    approved_by text NOT NULL,
    advice bigint NOT NULL,
    outcome text NOT NULL,
    detail text NOT NULL,
    live boolean NOT NULL
);


--
-- Name: journal_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.journal ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.journal_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: leader; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.leader (
    id integer NOT NULL,
    term bigint NOT NULL,
    holder text NOT NULL,
    renewed bigint NOT NULL,
    awaited bigint NOT NULL,
    CONSTRAINT leader_id_check CHECK ((id = 1))
);


--
-- Name: learned; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.learned (
    cluster text NOT NULL,
    until bigint NOT NULL
);


--
-- Name: requests; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.requests (
    id bigint NOT NULL,
    kind text NOT NULL,
    who text NOT NULL
);


--
-- Name: requests_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.requests ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.requests_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: spending; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.spending (
    kind text NOT NULL,
    cluster text NOT NULL,
    job text NOT NULL,
    at bigint NOT NULL,
    amount double precision NOT NULL
);


--
-- Name: switches; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.switches (
    cluster text NOT NULL,
    at bigint NOT NULL
);


--
-- Data for Name: advice; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.advice (id, state, expires, decided_by, decided_at, detail, live, document) FROM stdin;
1	applied	1772532600	ada	1798211467		t	{"id":1,"state":"applied","for":{"cluster":"sim","id":"urgent","submitted":"2026-03-03T09:10:00Z"},"title":"pause job sim/long to start job sim/urgent","reason":"it makes room for job sim/urgent; job sim/urgent is due at Mar 3 10:30 UTC","gain":3846.93,"losers":[{"job":"sim/long","paused":true,"delay":"20h40m","cost":173.37}],"actions":[{"job":{"cluster":"sim","id":"urgent","submitted":"2026-03-03T09:10:00Z"},"kind":"reservation","due":"2026-03-03T09:10:00Z","expires":"2026-03-03T09:30:00Z","reason":"jobs are paused to make room for it","at":"2026-03-03T09:15:00Z","nodes":["home0"]},{"job":{"cluster":"sim","id":"long","submitted":"2026-03-03T09:00:00Z"},"kind":"pause","due":"2026-03-03T09:10:00Z","expires":"2026-03-03T09:40:00Z","reason":"it makes room for job sim/urgent"}],"commands":["simulated: set pause of job long to \\"stopping\\""],"covers":[{"job":{"cluster":"sim","id":"urgent","submitted":"2026-03-03T09:10:00Z"},"kinds":[]},{"job":{"cluster":"sim","id":"long","submitted":"2026-03-03T09:00:00Z"},"kinds":[],"pools":["sim/home"]}],"made":"2026-03-03T09:10:00Z","expires":"2026-03-03T10:10:00Z","decided_by":"ada","decided_at":"2026-12-25T15:11:07Z"}
\.


--
-- Data for Name: books; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.books (id, books) FROM stdin;
1	\\x28b52ffd64eb059d1200a2605d232089aa00204a6ab99dd45653a49b0d1d4f00002182ac43b609573b52001e400840c605b54acf5bc0f8a84bf88040b81dc181ae41394efc460e758fafa2368d0746a7e7820f8d2f3b53586fef84375f259276456596e4d02808dbca162f20f820a4e4971ff1cb90954037754bc6229aa7653b9ed4cf94548c16dc7e010aa9e8380e20c280b7f7e4e09c5cd36f4fc931da276de8a10abe8f982579fb233ef03dbe27606e49d21a1e50b8a0706159bcde4e5d4b57b97d8a513eae2387ecd9f2cbb027c849c697ad5d4a7b839a4ea2ee5b2bc356fba41ad08c92f3e5859b085fb56fad060a1b92d4a73717c9399e9cde9cde84609478e1663d4da5a3f3bb0c5bdf2e9b4e4a322406f8dc54100d185b0c2f0d6300a6b0e8738f655918e4d0a0be8aca10f6481dbd6aa7dd1203c60595319adf5ab5774bc6b72aaad2202bd10ee39bcff155d48521092f85315b99760aa938b92f33c3a44721f5655ec93a2c0422699fa264bc4ab4bf6a7f1a922e725eb5cf83180b5e0556203002034a5d91071b09c6fa8270e5c82e1ec5d51b4339fb47e62a032c47bccdd5f1a511a2305999990bb8cd86d60866bd61f891b8a35802988116cdf0b20cdc1207a2d444dab0d9c6ed64f8939b57d660bb409ca0f20078d9177548672792a40bfbc449336fe08c2d562743676f02f390d4fc383ab3adc270c9263f023a033f222471537b28a024c6270584cff0eb12fa2d5de8a6a341511c568988b45793691ff504de65883e66470b15a0412293dc75811b20245b6b493562733100608cfdd1f19ef8838fc16f303c08a28c3e2e1370a31ac1abe5127b0314dfebdf81
\.


--
-- Data for Name: checkpoints; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.checkpoints (cluster, id, submitted, site) FROM stdin;
main	2	1772528400	main/ams
\.


--
-- Data for Name: copies; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.copies (dataset, site, state, since, failures, cause) FROM stdin;
web	main/ams	done	1772528400	0	
\.


--
-- Data for Name: cycles; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.cycles (id, planned, summary, states, snapshot, plan) FROM stdin;
1	t	{"id":0,"at":"2026-03-03T09:00:00Z","clusters":["sim","main"],"planned":true,"warnings":["datasets.web.sites: there is no site \\"fra\\""],"waiting":1,"running":3,"left_alone":0,"cost":21.461933333333334,"bound":21.461933333333334}	\\x28b52ffd646607cd1100d21e5321400dab00e3df8f486895c58ad4add92db5f273ba5c6c48b613cffc31557ae9b108c7737ce1b8f424e05ac5a2ed13565cbf70d57123f7290201fa5e10d1a5b4cfafda8ecf7dcab3d91acdb6d936db669b0fdaa7ec3e659fd2d6b27c8e33e79e5a669e1db731e3b48df37c730b2ec4e3e6b720b28940cf6f99568d639e6f613f393ea8e726598e1c1ff82de07a6e3de779c87dbd6acb014189013d5c6c354fbdd1d159566bf15dcfbd8cf37c0e9bb80aabebbbb749cf1b07080ad7c3b69ce3909849bd2c7c3e5f404811d20294108000021080400225ae70b124f6f34b73cdf56ae9d54a5cc3f3704df27c009ac23d9bc23d42df901b798e23e5daf3cf21ed7b12e859b9d6081906d7b3b380487496c639e7f9207db2c076e9891032f42f3a0679ec20c9f208fdc271e979668eb99ed9b64730e89be1eae715c36d62131533a99f67abaf7f0c3b36e9110c015a2040021090a1ba1ea82507b6c58115dc7b41e98c51f79ed841a027023cc2fd405c14ea1a060627b1264eeae246e1b4e89a16cbbc402b46cf0591490d74991a6ac7368869022c6f0784c90dc5151f70618815e39a0c0ef702cc0c803281c56228cb058331b695865d80630a01ad9587462b07aa50d72ee616f40a8e005d5dcb63d70ff035387e4d13b370152835c0b8f6c5da9876e0afc0d30daf1273711363c9b0cb003d1e4a774313ccd7ca1de031950bf1de3748486fbe0b082984501fd4e6dc0a26f7d9fd28248ec22e004a2b26317722e81b31168091cbf871ef73d99aa11ea614c011d122ca18f2402c8f	\\x28b52ffd648a09751700022b7322306bac00c0c574909c72054a5ad3901d1620c7c120c52149b38cb43874d7c1c0802a3399b3e070987490b25a2e2d1f7caeea48ce50c19297528d4029a5146bf8be71cbeb79f1f7b023a473f6e258bc264feb39e7bdc741f02a801020d25e360c6bc6b52128256bccb9ce2623b7f368bfb8e1b3808f714d94e2c04dad9692b50414af8c7bce6289c7709d29a97d841e4659cd2c28719dd13eca8e4aa262e3d838364e0c158c0c30540438c64d673293993cade7ae878b85e1d560dfebb9b877de7bae33ed132ac13cdd5e13d058fcbe1bbb470bfbd892c5ebe4eb54fbd5fdc46b32d82718a5015febf6689f9242781a52811ee63a1fdb316771afefe15328d235bc228bc8a0e21803b95de71bf5bd638d640cf57d2f8e613b4f5e9168ef20d42cd78914ec9103a1f6d0c3c8f820cbd8d0b1f72c966e96eb9be518e3d1be23c4cf75a6433186321dc871308e394802b4638aebece8b042ba6e0cf6e3d04a3a102b7a5d674350eea56ba834b85d13b287d06b14d88f92523af62dd9b9220991f68c639231e38a20d4be21871b1eed9b4572e2d13e768cec2cd737e47bf99c787d33707cefde0383af79b46f2ccc79cff50a296d4a7b901204128040022038d2f13de3b9abdabbc722ec8647017220602210307577dc64e27f4cd8e068dced45111ea10182730279090a8a8da9cba64e49aa0c658491539393c561dc7a168a91a24ab125da8d4405761840f5000a67c988e5f5cc8621280d2965c0d97a029295689f131469a027eea8174496cae3282461947da782c4adf5c5c717c469577e7b9a5b04805d43d60668dab7db8c16a79720dc7058ac57330c6c6880a53dd2000e77c365da060031b18f8f9b43e6cf10c365a1de68cd73c8d1a9c28417d4ca11c3c3c47203e4c1075c467d181600f13206ef2f7c5c6bf6468c391261117802609c2dae1486fe740c776ff38a1b911b8678d2c30c1bc85dbda10cbbb977200c1efd19c0b0591e18a04208867de780d0d82a657e85735f3702b5c3acbcc8ae80d738dc2abaeb477816f8537cf85284ab04d0	\\x28b52ffd642a08c50900e29339214087b801d9c74d191d5a542d46b326ea541fe6a8b97870d6486547fc18c3306702d3b4103f0488b5ba854a2844e43acc45570905e187ac65113bc82a90d78e2d90d71284e8d385f463cf376e5d8749b3248e887cefe276f586b4c11c5dfd900c3ea7afaf9e3049b334a6909a02b029acb65767346e1020d6cf2ff60722df0a1eb89a927c37664fdd3ed64bd73d6fedf61ff9c771ba7d3561be39e9715ad2489f2e46638fe9365e4d122070ec786ddd15e67b1b6b2cddf547be21b76f358915578585490c058044c9bf66e7ea07c4444c069b05070b0e0c0a2acf3bb85d25f9c6acdd16fc111d004040c585803aa08801ebc82b1d51a07b2fce5ac32ceb56579082c4964f660e37b5924abc0cd7904a3e402153552295c3f012262c17b069bba062342173d29640419599e367b9864f1593c2ed01404e852d
2	t	{"id":0,"at":"2026-03-03T09:11:00Z","clusters":["sim","main"],"planned":true,"warnings":["datasets.web.sites: there is no site \\"fra\\""],"waiting":4,"running":2,"left_alone":0,"cost":131.3866,"bound":115.25081440896447}	\\x28b52ffd64f109c51400d2a25d22406daa0018dea48413215246ba216d9390d2c9122fee92ccb30807d546564551e3024993dce19ad2241c6ccfe088eb172e4a8e0828f48cc5d709223645d9e7176dc7e7bec6b3d722bdb6d7f6da5e9bcdd9d7d87d8d7d0d967665937cb5f6d032f3ecb86eb1b2ca3d135cacf24c9a4625c86200b2da6b3c1f7ad6125c88c7cdef0ffdc2d2632640147a106649a165f43c0864bcbc08d346206a21d2cb266908f4fc9669a41af37c0bfbc9f1413d2bc672e4f8c0cf01d36be9b9e721f7f5882587c5490ce8615a493df54847b724e71aecebb99771cfe650c56d30babe7b95f23c7280a0703d64a939078519a59785cfe60be7e8395a7012140740710004122771856931623fbfb0a6ae47498f12a3353c93a618cf068045b4278b687fe81b722f9ae40735f6fc7350f63d09f48c1aeb731083ebd939e022ba45b5e69ecdd13316d84d799e7310fd8b8d593c760bc6f287dee19af23cafc65ccf6bd91f0cfa6698fa79c47055541131a3f4f32bf5f58f6147a5fcc1106e20500208c60c251da8c1816d72c00aeef582d219449d1e6c078d9e087884e381b8510803238f205217881612a22b229621805646cf652e702780082d487743012819945602e00c55860361e44685293ef8c2263cc67533909016606680361558dc86325d2818ee49a5a10b7e4c2150deca432393035558545fcc5a80143902748b4a1e46ed0149050ea54c1361c115431642ca810971e8cf36f0e060530529d4ece05e2032355cac29660d8706709a98c3c1b1c548249b8181d44a46e058c0bb026c40024a8aa26403f32d53d464ba592402190e78c1c06743f92e34c2f95ab9037c4c6643c4f34609d0a3eb42c208a9f407ad3958c1447c767f14f247e12c005a2b2662ee44d037625000c62ee3c7bd8fcbd60cf5404a0164112d828f018324e437	\\x28b52ffd64fd0cdd1d0072338a23308b5601c0389d094265c9186ad3b4264bb43f1c143003b216b5dca1a17bba303010069331e70f525a35b0342d99960f4257151bc7c6499a2cb951aa299462dc8a5717c12b42a5a5f07de396d773c3dfc38e914228874491ecfb111588b67020b7252136290402a1a46b0746094571484f4a9ee4498962acb0a0ce9958251924d87b503bc70c928fb31ad211942d8a0d9fa31b8b7ce46a8b5da78caf5ddf168a8cdcec917dc30da1787d4bcab350df3fe0835c1957cb02379552d352aed688e2d5718f354b67b2589a769aa871654c827d748f318074340368c800921f09101b2fe17bf7223754d8922e6a0f3aae8f35ae33b28fb2e3c250b1716c1c1b27860e56120c1d026e71d3c9988cc9786a9ebb1e3e188657827d37cfc53d7b0fbaceb46fa88603757b8f405bf1fb6eec1e41d8c7962b5e275fa7da37dd50bc26827dc35918e06bdd1ed9a7a40a2006b94490739d8fed166bb89befe1732cd235bc2a8fb8e0e29603b95de71ff5bd5b8f5c10f57d338e61b327af4a64ef60f430d7a90cec95e4a0f611e4c8f820cbd8d0ad073d987e98eb9fc62dc823fb8e1143d79912b518ca942849e2b8e52219d06e39aeb323638774dd166c68a19564113bbab9ce8ea0dc4bd77061e0764dca1e46ef5960434b4a29d9b7647655d221ed1db7e462c85539a87d478c151ed93f8ce4c623fbd8313263ae6fcaf7f2b178fd9348be77af61c1f73cb26760167bd0f507296d52bb480688148048018a2425df439ebbaabd7b2bc2567824809d20602210a9b233c0082ed848bd18492fcfd36b22ac890db92a2828c6481d347f198645e41a7d7948445782c58551fb9373dfc3d8dafb2a32b29abaacf4987703cde86a51510030427140237e4b141868ef7e73e0d701fa6121f11046a3062531e03c0f492802f5b8f57438582502809c7e32314a8972fcb425e38b882553359521687a60c5808de5bd396672aa65eb08bd5c20aa3e346d41168d2a412260edc75636ec856f34f41696a8c1604647b129401009c0002571480a7fe4566d00de489293240c2432e7fe1847b4d804fb2c88f88c0b70cdbe69647441f4de75c12ee66c7a5861907503b8e9914c3b64ad84e25df21bccbe0b9aa17d6489fbe25e214f6f15bb524f40418a3e62dc1c337f86182e0bf5466b9e438e4e2b4c79414d8e1c5e4d2c19e01f5cc065d2875101902e63c8fd158e6bcdde883147222c079e308cb3882b05437f3b865bb479c546e4c6433ce161860de4aede5086b1b9f7210c1efd19c0b0991e188842130cf3ce01a1b155cafc0ace7dc508940eb3e2451605bcc4e156a2bb728467813fc5872f05968b7aba	\\x28b52ffd64360f250d0052994922406b2b00c831b952d8ad195bcb9f098ef0df3c6837f254ec76c85e95d7de5a7a792051a438b05dab59b5cc2159b61a966c5b879528a6312d71132129d226b817703a9e148ae25588451fb76a971b15a17b548dcd98905a046bb8053853f4ee8980508834859006f7201522d5391521181040643c3f4aea7aeec26c11cb8bfda4f826f8b49f8c4fef473a0d291d6ca9d355fa7446948d8007d2f31ffc23c1a70732e129da5d7c1a25ac6e7685f4b99e4e7dddf40fbeb398aee953c4f87142ce8242cee1aa7b4f8d619becc2674458a163786294953486df51be0819284cc95063cfa7e5d38eb0f15cbf3ff8f4995d9f0ecbd21a66974531cb948429c57f1192074fad312b514bf12b958ba717ecf22a6e16b116602d405356399f41c627c58f12d2d90b7f042f002a401d602132a97ef92c016000b580aea874052322ce041002ea802206ac23afa4870258e5629235ec0e3400ba375f4b41f048d502c8173596a70aab9a0a706917339caf97840816970c04e91aada510484438e10b19908c6a8d4c2ce06e2470ee66a954e50c1986be4d0835620a7ac711326faa56620a250a990bf3c2
\.


--
-- Data for Name: dayahead_schema; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.dayahead_schema (version, dirty) FROM stdin;
6	f
\.


--
-- Data for Name: fitted; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.fitted (id, revision, document) FROM stdin;
1	3	\\x28b52ffd640d23c53400da4a900c27206bb809c0ef714db2dc225be5258a2c91f9306cde05221a627336410c9a38f2c79e041200960bbd00ba00b900a9a0e7c6b54e4905b89ea106b844d0e3710e7ac6a46f3c5252fa173967790c2d8dc723fa06c831cf3373cef5ccb63ddf30dc277aa2861da6f59104fa66b8b09f8a845249211212faa645aef15c28d202a1a4440fdb31cfa4e7e69e5da0839fd6a2f74ce81f6dc1b59027e357b0cf71050786ab0fae1d7a1df8b1030fda0c57231a0c4134e45eb8cda3adf616f2e4e8417dc3aded033d196f6bd9f36cf513e8fb31ece8619e47909226a50bc94022212412c22249c9f5709f4adfac47026c9b6db3cd98f639769f639f2323e3ccb9d72c3bcf8e1662cc2cb82cf364c4f82cd8224531f71ccf88beb905b7c1e3e6f7c8635650094d8adb7a9ae5e699146cfc78917ab6c17a19195141cf6f9d6e1ee73cdfc2e6a7b11c71c4805f035ccfad073d0fb9af6fda62585292a0878bade7a96f3df73ad0331e3ed13ab8b9be7b15810207ae876d3988816187792c7cc604176b44fdfca3b9e7fa66e99bd5700b9e0cf7349e11a141dcb341dc23fa86dc4b643c35ae3dff18987d0f1995be6186fa99141a9e63cc1ed1f87eceb1c0c6efa930f47a4b5b8fb7ec19efa8ebdb72e082a8eb9969fbf871f0a9bcc8619e5149501284d24710bfbcd3b4057944a39212b5f6c19428491241046ecbf18cdccf3a1ab3f51872c00a367e4bc3b26752186ea267b8cf534988a420949ea3671d066e8329d743f7f4f38e22b9beb907eb39e7117d03b31e07415c7b2a7ddce0113d744e43db3a260d6ddf60c8f50bb7615c2d12fa5e0d22c730fbfc36dbd1739fe3d96c55b3ed31c664644aa0cc3012a54925a5cefc1c1d1d1a961de03ac075e0e1c0000107d77af9295425034a63852ac9804225a5efc77035cbcf81cf94d242a2240909fd96fb1993a2a0efa4149202a1482c161462a1d0b468497ad8943d862a616918320cdd839e2a69b6a9508a2d94526c19aa84824816899e1916f622c1169612894442512852e2244e4a54242666daea67445920921e3a8fc590943cc276ec79b6a0c05e7e961fd4cfb3a4380bea7a86e7d4e260594a6a69f8d1448d676cb68a02405bcb00b0d5711f815ca091a542ca8c0000040000080881040018a39894680f3fa8086d210894d51c43b4b98ebed65f1d969e5f545b91acd19bf428778bb964a2d4fc9347512b74cf484e4e1155836c425a42d1e16b9daeacced47eed3f935be734b7ef53c86f1ef2f23a1e0859403ef575ee64f87b0b96502626ea4a67de00d73844fc6a7cf6a9e086cae8f4c9778a6e8a4a6904945db9c098b1916e9f7d9564b4d51c0bb1b13218e7512f012a79535c58c7787d18e5560b587bca5541a918eb44bdb552336280252f6346df9d830443096288ec716de714e4ee77585bdf4bd1c80a91bb06973409f2f09c0650a37d0d2b44a059021c2e20bb5311333e9e3b5e02586aba0ba7773fc897c0e09643229e8a9885cf9eb708941de5cf2d415f64fb5c1e10620e4a6d8628e09a5dd4d4fa3473c22289b3bf6b1ec1e557e7a62d7b208b61c336def05d85526ea3e8fd142f7ee184075349cb787012c583318266f69969082b2db10a0b698867e5c3f2e0e846474569deae980d850a241a85ee192c87567bbb6735a59804487e6fa13757aaf296ed64f4506b32edb6a7dc2e17aabe1f8ac44521a2e550939ad16a504f7f59e548d9824e4be239e93dcd290aa7423c280447ef484b8c0bf20e952664b22837ee569e34ad3d1602a3e68e3999a05a3ade936cb48a080e63b462d717ac647e55beb770023be069f9e6646960ace04f4092cf481daf62bc23e0b45b408557715c5c0d8bda5071000f9311e92d8abce8c830b277c9704caaab9b9208634f5e9837bb70c121cc392466f4c9aa4e2e75e8039a2dd4e4b2ed9c50ee75b174661479880d325a24f870788a035d77cc469e236917c1565010d78acb24402b44b9c0c15d4191dad25da8f6aef86fcdb45d37e00e86d14114ae70f0451226be3e13a15e3235ad4d8a21de066c2705d05eab06aeffa850903732686464a16ba2da195a3c8a5c0c2d5190298aa791022c2973865e0858735d68e5903ebdd30b617ee9b08517ce467d5170f300bd426c4e5ca74993f0e91527c2ede87a3876183122f9e40c52ede516384e047e17f0462194511140c19ee64476711afb5d447c4cceaeb0ed9181dc0bd2313c5e707f29e60a3e5679a17b5f24f75f52a305e142c44746fb8b3e448719d1020c1342808233397f5c1a892423c415c0d22833e2c570fb26f31228cda5fe71f3e38a85437e641a51ac9e94bcae112a28fc6aa242e7910893ddfc4406ee29aed8e5c601cbefc8ae
\.


--
-- Data for Name: forecast; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.forecast (id, model) FROM stdin;
1	\\x1f8b08000000000004ffec964f48546b18c6dfe7ccf11cf572ffe1c015ae0bb98bcbbd2ee4a228776871244a6d34894a0827d171e673a6ccf9a6f3cd68b669fc539a5a2d827051db3651e4c26829b9681509b370e3b270250d647142395f9c6351d92c62b4a381cfe2e1fd3e7867def7c7cbfb9d33977c4091080fb0286486a0436be4667f380595a0b732217842402394347233c6532996804a286932793ad9c28604e408410ff29e1636242047085a93c9d3490139415083bc47404e1351851c56805f429dbddc6491b04855f7b121c81182465429c715e0f75067552f3759242c52d53193a7939013043946d426477d50e41841837e9c8523711685bc42d00f27a22c7a24e11ed4a0f3771aa1c8bd7522b55d3037d05b7922c6440a1a1155c8cb007e0a05ea3b7bcff170aab6c6cd2f869c27fa4b4e2940d96795264d1e33991090d30439495427affa80e24ff793041fd4138cb978f4937193a76371a7800fa5284464ff5c233350a02ba5d6df323abef2a42e60d54f5d1b5efda34fb18ebd1c7fbefcf0d6798b4d97d75e5c3ca458f1d1f6b301ff5ad09a9cb9ff34f0dfec5beb76876f41bff3eaa695bdf128fbe7ff7abfb5f4cf85e5992a75d5dae8e8ba575f127906f5ddfcc1dc5cdbda8275ca2fb25d0d956facb9f9f85248fb6dc092d7ef3637f61d284329baed9c61e70c3b67d839c3ce1976ceb0bff9483b2874efe08fe515a01411bad733fe07d2d83b9eb7d602e4014045d15d80b32f1c807bc50b6095571e02dc9fc0c2f471022bd32bbf36ec82671ebfd61bbef60256a76729f9407b30e92a0067596ca7cf7ca5172a0f5ade7c5e36fe3d2d8d5db042c16c9507a0369f91ed4cc68f92bb15ae230f00bb22ec23fe6e72093b88d7338383cec7d05ef19dead8832975d7808a8decd1e022fce4042dcd28ff32a822b40244ef030000ffff64013a0ea20e0000
\.


--
-- Data for Name: halt; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.halt (id, who, at) FROM stdin;
1		1772528400
\.


--
-- Data for Name: jobs; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.jobs (cluster, id, owner, submitted, restarts, seen) FROM stdin;
sim	long		1772528400	0	1772528400
main	long	ada	1772528400	0	1772528400
main	1	ada	1772528400	0	1772528400
main	2	ada	1772528400	0	1772528400
sim	rival		1772528460	0	1772528460
sim	urgent		1772529000	0	1772529000
\.


--
-- Data for Name: journal; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.journal (id, at, cluster, job, submitted, kind, object, field, old_value, new_value, original, once, reason, benefits, approved_by, advice, outcome, detail, live) FROM stdin;
1	1772528400	main	1	1772528400	copy	dataset web	copy:main/ams		requested		t	it is planned at main/ams for 09:05 UTC	main/1	autonomous	0	done		f
3	1772529000	sim	long	1772528400	pause	long	pause	run 1	stopping	run 1	t	it makes room for job sim/urgent	sim/urgent	ada	1	done		t
2	1772529000	sim	urgent	1772529000	reservation	urgent	reservation		{"nodes":["home0"],"from":"2026-03-03T09:15:00Z","until":"2026-03-03T09:30:00Z"}		f	it must start by about 09:15 UTC to meet its deadline	sim/urgent	autonomous	0	done		f
4	1772529060	sim	urgent	1772529000	reservation	urgent	reservation	{"nodes":["home0"],"from":"2026-03-03T09:15:00Z","until":"2026-03-03T09:30:00Z"}	{"nodes":["home0"],"from":"2026-03-03T09:15:00Z","until":"2026-03-03T09:30:00Z","overlap":true}		f	it must start by about 09:15 UTC to meet its deadline	sim/urgent	autonomous	0	done		t
5	1772529060	sim	long	1772528400	reservation	long	reservation		{"nodes":["home0"],"from":"2026-03-03T09:45:00Z","until":"2026-03-03T10:00:00Z"}		f	it resumes at 09:45 UTC	sim/long	autonomous	0	done		t
6	1772529060	sim	long	1772528400	start_time	long	start_time		2026-03-03T09:45:00Z		f	its nodes are booked for 09:45 UTC	sim/long	autonomous	0	done		t
\.


--
-- Data for Name: leader; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.leader (id, term, holder, renewed, awaited) FROM stdin;
1	1		1798211467552	1798211467569
\.


--
-- Data for Name: learned; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.learned (cluster, until) FROM stdin;
sim	1772528400
\.


--
-- Data for Name: requests; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.requests (id, kind, who) FROM stdin;
5	cycle	ada
\.


--
-- Data for Name: spending; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.spending (kind, cluster, job, at, amount) FROM stdin;
pause	sim	long	1772529000	8
\.


--
-- Data for Name: switches; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.switches (cluster, at) FROM stdin;
sim	1772530860
\.


--
-- Name: advice_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.advice_id_seq', 1, true);


--
-- Name: cycles_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.cycles_id_seq', 2, true);


--
-- Name: journal_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.journal_id_seq', 6, true);


--
-- Name: requests_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.requests_id_seq', 5, true);


--
-- Name: advice advice_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.advice
    ADD CONSTRAINT advice_pkey PRIMARY KEY (id);


--
-- Name: books books_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.books
    ADD CONSTRAINT books_pkey PRIMARY KEY (id);


--
-- Name: checkpoints checkpoints_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT checkpoints_pkey PRIMARY KEY (cluster, id, submitted);


--
-- Name: copies copies_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.copies
    ADD CONSTRAINT copies_pkey PRIMARY KEY (dataset, site);


--
-- Name: cycles cycles_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.cycles
    ADD CONSTRAINT cycles_pkey PRIMARY KEY (id);


--
-- Name: dayahead_schema dayahead_schema_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.dayahead_schema
    ADD CONSTRAINT dayahead_schema_pkey PRIMARY KEY (version);


--
-- Name: fitted fitted_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.fitted
    ADD CONSTRAINT fitted_pkey PRIMARY KEY (id);


--
-- Name: forecast forecast_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.forecast
    ADD CONSTRAINT forecast_pkey PRIMARY KEY (id);


--
-- Name: halt halt_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.halt
    ADD CONSTRAINT halt_pkey PRIMARY KEY (id);


--
-- Name: jobs jobs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (cluster, id);


--
-- Name: journal journal_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.journal
    ADD CONSTRAINT journal_pkey PRIMARY KEY (id);


--
-- Name: leader leader_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.leader
    ADD CONSTRAINT leader_pkey PRIMARY KEY (id);


--
-- Name: learned learned_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.learned
    ADD CONSTRAINT learned_pkey PRIMARY KEY (cluster);


--
-- Name: requests requests_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (id);


--
-- Name: spending spending_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.spending
    ADD CONSTRAINT spending_pkey PRIMARY KEY (kind, cluster, job, at);


--
-- Name: switches switches_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.switches
    ADD CONSTRAINT switches_pkey PRIMARY KEY (cluster);


--
-- Name: live_advice; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX live_advice ON public.advice USING btree (id) WHERE live;


--
-- Name: past_writes; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX past_writes ON public.journal USING btree (at) WHERE (NOT live);


--
-- PostgreSQL database dump complete
--


