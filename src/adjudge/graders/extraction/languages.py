"""The wording of answers and verdicts in languages other than English.

Each field is a regular expression. Scale words, units of time, "and", "or" and the decimal sign
are not listed, since Babel has them. A new language needs one entry here and nothing else.
"""
# ruff: noqa: E501

from typing import NamedTuple

NEVER = "(?!)"
_HAN, _CYRILLIC = "[\u4e00-\u9fff]", "[\u0400-\u04ff]"


class Language(NamedTuple):
    code: str
    answer: str  # Plain words: they also tell the language.
    is_: str
    option: str
    correct: str  # Also "final".
    wrong: str
    question: str
    note: str  # Heads a remark or an explanation.
    mistake: str  # Opens a correction.
    should_be: str
    minus: str
    verdict: str
    tie: str
    not_: str = NEVER  # Stands before what it denies.
    is_not: str = NEVER  # Stands after it.
    choose: str = NEVER
    assistant: str = NEVER
    and_: str = NEVER  # Beside Babel's.
    or_: str = NEVER
    parts_of: str = NEVER  # Between a denominator and its numerator.
    no: str = NEVER  # Takes back the sentence before it.
    and_a_half: str = NEVER
    squared: str = NEVER
    power: str = NEVER  # Between a base and its exponent.
    to: str = NEVER  # Between the ends of a range.
    script: str = ""  # Or else, for the Latin script:
    common: str = ""
    spaced: bool = True


# fmt: off
LANGUAGES = (
    Language(
        "zh", script=_HAN, spaced=False, answer="答案|答|解答|答案选项|最终结果",
        is_="(?:应该|應該|应当|应|應|就)?(?:[是为為]|[选選])", option="选项|選項|项|項",
        correct="正确的?|正確的?|最终的?|最終的?|最后的?|最佳|参考|标准|对的",
        wrong="错误的?|錯誤的?|不正确的?|不正確的?|误以为|误认为|错的", question="问题|問題|题目|題目|问|例题",
        note="注意|注|解析|解释|详解|说明|提示|验证|检验", mistake="不对|不對|更正|我?算错了|我错了|抱歉",
        should_be="(?:应该|應該|应当|应)[是为為]", minus="[负負]|零下", not_="而?不是|而非|并非", is_not="以外|除外",
        verdict="结论|結論|判定|裁决|判决|判断|评判|胜者|获胜者|结果", tie="平局|平手|持平|打平",
        choose="(?<![不别若])[选選](?![项項])[择擇]?", and_="与|與|及|以及", or_="或者|还是|還是", parts_of="分之",
        assistant="助手|模型|回复",
        and_a_half="(?:[个個点點年天岁歲倍]|小[时時])半(?![径徑圆圓球])", squared="的平方(?![根米])", to="[到至]",
    ),
    Language(
        "ja", script=f"[\u3040-\u30ff]|{_HAN}", spaced=False, answer="答え|正解|解答|回答|正答",
        is_="[はが],?", option="選択肢", correct="正しい|最終的な|最終|正解", wrong="間違った|間違い|誤った|誤り|不正解",
        question="問題|質問|問い?", note="注意|解説|補足|説明|検算", mistake="訂正|間違えました|すみません",
        should_be="正しくは", minus="マイナス", is_not="以外|(?:では|じゃ)(?:ありません|な[いく])",
        verdict="判定|結論|勝者|評決|判断", tie="引き分け|同点|互角", and_="と|および|及び", or_="か|あるいは|もしくは",
        parts_of="分の",
        assistant="アシスタント|モデル",
        and_a_half="(?:時間|[時日]|か月)半(?!分)", squared="の[2二]乗", to="から|〜",
    ),
    Language(
        "ko", script="[\uac00-\ud7af]", spaced=False, answer="정답|답|답변|해답", is_="[은는이가]",
        option="선택지|보기|옵션|번", correct="올바른|옳은|최종|정답|맞습니다|옳습니다", wrong="잘못된|틀린|오답",
        question="질문|문제", note="참고|주의|해설|설명|검산", mistake="정정|죄송합니다|실수했습니다",
        should_be="올바르게는", minus="마이너스|음수|영하", is_not="[이가] 아[니닙닌]",
        verdict="판정|판결|결론|승자|평결", tie="무승부|동점|비김", and_="와|과|그리고", or_="이?나|혹은",
        parts_of="분의",
        assistant="어시스턴트|모델",
        and_a_half="(?:시간?|년|개월) ?반", squared="의 제곱(?!근)", to="에서",
    ),
    Language(
        "th", script="[\u0e00-\u0e7f]", spaced=False, answer="คำตอบ|ตอบ", is_="ก็?คือ|คือ|เป็น",
        option="ตัวเลือก|ข้อ", correct="(?:ที่)?ถูก(?:ต้อง)?|สุดท้าย", wrong="(?:ที่)?ผิด",
        question="โจทย์|คำถาม", note="หมายเหตุ|คำอธิบาย", mistake="ขอโทษ|ขอแก้ไข", should_be="ควร(?:จะ)?เป็น",
        minus="ติดลบ|ลบ", not_="ไม่ใช่", verdict="คำตัดสิน|ผู้ชนะ|สรุป", tie="เสมอ(?:กัน)?",
        and_a_half="(?:ชั่วโมง|ปี|วัน)ครึ่ง", power="ยกกำลัง", to="ถึง",
    ),
    Language(
        "ru", script=_CYRILLIC, answer="ответ|ответом", is_="это|будет|является|равен",
        option="вариант(?:ом)?(?: ответа)?", correct=r"правил\w+|вер(?:ен|н\w+)|окончател\w+|итогов\w+",
        wrong=r"неправил\w+|невер(?:ен|н\w+)|ошибочн\w+", question="вопрос|задача|задание",
        note="примечание|внимание|пояснение|объяснение|проверка", mistake="я ошиб(?:ся|лась)|исправление|извините",
        should_be="должно быть|на самом деле", minus="минус", not_="(?:а )?не", choose="выбира(?:ю|ем)",
        verdict="вердикт|победитель|решение|вывод|итог", tie="ничья", or_="либо",
        assistant="ассистент|модель",
        no="нет", and_a_half="с половиной", squared="в квадрате", power="в степени", to="до",
    ),
    Language(
        "uk", script="[іїєґ]", answer="відповідь", is_="це|є|буде", option="варіант",
        correct=r"правил\w+|остаточн\w+", wrong=r"неправил\w+|хибн\w+", question="питання|запитання",
        note="примітка|увага|пояснення", mistake="я помили(?:вся|лася)|виправлення",
        should_be="має бути", minus="мінус", not_="(?:а )?не", verdict="переможець|висновок", tie="нічия",
        no="ні", and_a_half="з половиною", squared="[ув] квадраті", power="[ув] степені", to="до",
    ),
    Language(
        "el", script="[ά-ώ]{4}", answer="απάντηση", is_="είναι(?: (?:το|η))?", option="επιλογή",
        correct="σωστή|τελική", wrong="λάθος|λανθασμένη", question="ερώτηση|πρόβλημα",
        note="σημείωση|προσοχή|εξήγηση", mistake="διόρθωση|έκανα λάθος", should_be="πρέπει να είναι",
        minus="μείον", not_="όχι", verdict="ετυμηγορία|νικητής", tie="ισοπαλία",
        and_a_half="και μισ[όή]", to="έως",
    ),
    Language(
        "ar", script="[\u0600-\u06ff]", answer="الجواب|الإجابة|الاجابة|إجابة|فالجواب|فالإجابة", is_="هو|هي",
        option="الخيار", correct="الصحيحة?|النهائية?|صحيحة?", wrong="الخاطئة?|خاطئة?",
        question="السؤال|سؤال|المسألة", note="ملاحظة|تنبيه|الشرح", mistake="تصحيح|عذرا|أخطأت",
        should_be="يجب أن [يت]كون", minus="سالب|ناقص", not_="و?ليست?", verdict="الحكم|الفائز|القرار", tie="تعادل",
        and_a_half="ونصف", power="أس", to="إلى",
    ),
    Language(
        "fa", script="[پچژگکی]", answer="پاسخ|جواب", is_="برابر است با|برابر", option="گزینه",
        correct="صحیح|درست|نهایی", wrong="نادرست|غلط", question="سوال|سؤال|پرسش", note="توجه|نکته|توضیح",
        mistake="اشتباه کردم|تصحیح", should_be=NEVER, minus="منفی", is_not="نیست", verdict="حکم|برنده",
        tie="مساوی|تساوی",
        and_a_half="و نیم", power="به توان", to="تا",
    ),
    Language(
        "he", script="[\u0590-\u05ff]", answer="התשובה|תשובה", is_="היא", option="ה?אפשרות",
        correct="ה?נכונה|ה?סופית", wrong="ה?שגויה", question="שאלה", note="הערה|הסבר", mistake="תיקון|טעיתי",
        should_be="צריך להיות", minus="מינוס", not_="ו?לא", verdict="הכרעה|ה?מנצח", tie="תיקו",
        and_a_half="וחצי", power="בחזקת", to="עד",
    ),
    Language(
        "hi", script="[\u0900-\u0963]", answer="उत्तर|जवाब", is_="है|होगा", option="विकल्प",
        correct="सही|अंतिम", wrong="गलत|ग़लत", question="प्रश्न|सवाल", note="नोट|ध्यान दें|व्याख्या",
        mistake="सुधार|माफ़ कीजिए|मुझसे गलती हुई", should_be="वास्तव में", minus="माइनस|ऋण", is_not="नहीं",
        verdict="निर्णय|फैसला|विजेता", tie="बराबरी?|टाई", or_="अथवा",
        power="की घात", to="से",
    ),
    Language(
        "bn", script="[\u0980-\u09ff]", answer="উত্তর|উত্তরটি", is_="হলো|হল|হবে|হচ্ছে", option="বিকল্প|অপশন",
        correct="সঠিক|চূড়ান্ত", wrong="ভুল", question="প্রশ্ন", note="দ্রষ্টব্য|ব্যাখ্যা", mistake="সংশোধন|দুঃখিত",
        should_be="আসলে", minus="মাইনাস|ঋণাত্মক", is_not="নয়", verdict="রায়|বিজয়ী|সিদ্ধান্ত", tie="ড্র|টাই",
        or_="অথবা",
    ),
    Language(
        "te", script="[\u0c00-\u0c7f]", answer="సమాధానం|జవాబు", is_=NEVER, option="ఎంపిక",
        correct="సరైన|తుది|చివరి", wrong="తప్పు", question="ప్రశ్న", note="గమనిక|వివరణ", mistake="క్షమించండి",
        should_be=NEVER, minus="మైనస్", is_not="కాదు", verdict="తీర్పు|విజేత", tie="టై|సమం",
    ),
    Language(
        "ta", script="[\u0b80-\u0bff]", answer="விடை|பதில்", is_=NEVER, option="விருப்பம்",
        correct="சரியான|இறுதி", wrong="தவறான", question="கேள்வி", note="குறிப்பு|விளக்கம்", mistake="திருத்தம்",
        should_be=NEVER, minus="மைனஸ்", is_not="அல்ல", verdict="தீர்ப்பு", tie="சமநிலை",
    ),
    Language(
        "de", common="der die das ist sind und nicht ein eine sie insgesamt zu es",
        answer="antwort|endergebnis|lösung|ergebnis", is_="(?:ist|lautet|beträgt)(?: (?:also|daher|somit|die))?",
        option="option|antwortmöglichkeit|auswahl", correct="richtige?|korrekte?|endgültige|finale",
        wrong="falsche?", question="frage|aufgabe", note="hinweis|achtung|anmerkung|erklärung|probe",
        mistake="korrektur|mein fehler|ich habe mich (?:verrechnet|geirrt|vertan)|entschuldigung",
        should_be="richtig (?:ist|sind)|es (?:sind|ist) (?:doch|tatsächlich)", minus="minus",
        not_="nicht", choose="ich wähle", verdict="(?:end)?urteil|gewinner|sieger|entscheidung|fazit",
        tie="unentschieden|gleichstand",
        assistant="assistent|modell",
        no="nein", and_a_half="einhalb", squared="zum quadrat", power="hoch", to="bis",
    ),
    Language(
        "fr", common="le les est et une des donc il elle pas au du sont", answer="réponse|résultat",
        is_="(?:est|sera)(?: (?:donc|bien))?(?: (?:de|la|le)\\b)?", option="(?:l')?option|choix|lettre|proposition",
        correct="bon(?:ne)?|correcte?|finale?|exacte?", wrong="mauvaise?|incorrecte?|fausse|erronée",
        question="question|problème|exercice", note="remarque|attention|explication|vérification",
        mistake="je me suis trompée?|pardon", should_be="c'est (?:en fait|plutôt)", minus="moins",
        not_="(?:et )?non(?: pas)?|pas", choose="je choisis", verdict="gagnant|vainqueur|jugement|décision",
        tie="égalité|match nul|ex (?:æ|ae)quo",
        no="non", and_a_half="et demie?", squared="au carré", power="(?:à la )?puissance", to="à",
    ),
    Language(
        "es", common="el los las es una por tanto tiene del entonces son", answer="respuesta|resultado",
        is_="(?:es|será)(?: (?:de|la|el)\\b)?", option="opción|letra|inciso|alternativa",
        correct="correct[ao]|final", wrong="incorrect[ao]|equivocada|errónea", question="pregunta|problema|ejercicio",
        note="nota|ojo|atención|cuidado|explicación|comprobación", mistake="corrección|me equivoqué|perdón",
        should_be="debería ser|en realidad (?:es|son)", minus="menos", not_="no(?: es)?", choose="elijo",
        verdict="veredicto|ganadora?|decisión|conclusión", tie="empate",
        assistant="asistente|modelo",
        and_a_half="y medi[oa]", squared="al cuadrado", power="elevado a(?: la)?", to="a|hasta",
    ),
    Language(
        "pt", common="os é são uma não portanto então tem em ela", answer="resposta|resultado|gabarito",
        is_="(?:é|será)(?: (?:de|(?-i:[ao]))\\b)?", option="opção|letra|alternativa", correct="corret[ao]|cert[ao]|final",
        wrong="incorret[ao]|errad[ao]", question="pergunta|questão|problema",
        note="nota|observação|atenção|cuidado|explicação", mistake="correção|errei|desculpe",
        should_be="deveria ser|na verdade,? (?:é|são)", minus="menos", not_="não(?: é)?", choose="escolho",
        verdict="veredi[c]?to|vencedora?|decisão|conclusão", tie="empate",
        assistant="assistente",
        no="não", and_a_half="e mei[oa]", squared="ao quadrado", power="elevado a", to="a|até",
    ),
    Language(
        "it", common="il è sono gli quindi di che della ha", answer="risposta|risultato",
        is_="(?:è|sarà)(?: quindi)?(?: (?:di|la)\\b)?", option="(?:l')?opzione|lettera|scelta",
        correct="corrett[ao]|giust[ao]|esatta|finale", wrong="sbagliat[ao]|errat[ao]",
        question="domanda|problema|esercizio", note="nota|attenzione|spiegazione|verifica",
        mistake="correzione|ho sbagliato|scusa", should_be="dovrebbe essere|in realtà (?:è|sono)", minus="meno",
        not_="non(?: è)?", choose="scelgo", verdict="verdetto|vincitore|giudizio|decisione", tie="pareggio|parità",
        and_a_half="e mezz[oa]", squared="al quadrato", power="elevato a(?:lla)?", to="a",
    ),
    Language(
        "nl", common="het een dus niet zijn heeft", answer="antwoord|eindantwoord|uitkomst",
        is_="(?:is|luidt)(?: dus)?", option="optie|keuze", correct="juiste?|correcte?|goede|definitieve",
        wrong="foute?|onjuiste?|verkeerde", question="vraag|opgave", note="let op|opmerking|uitleg",
        mistake="correctie|ik vergiste me", should_be="het moet", minus="min", not_="niet", choose="ik kies",
        verdict="(?:eind)?oordeel|winnaar", tie="gelijkspel|gelijk",
        no="nee", and_a_half="en een half", squared="in het kwadraat", power="tot de macht", to="tot",
    ),
    Language(
        "sv", common="är och att alltså inte", answer="svar|svaret", is_="är|blir", option="alternativ(?:et)?",
        correct="rätta?|korrekta?|slutliga", wrong="fel(?:aktig[at]?)?", question="fråga|uppgift",
        note="obs|förklaring", mistake="rättelse|jag räknade fel", should_be="det ska vara", minus="minus",
        not_="inte", verdict="vinnare|utslag|bedömning", tie="oavgjort",
        no="nej", and_a_half="och en halv", squared="i kvadrat", power="upphöjt till", to="till",
    ),
    Language(
        "pl", common="jest się więc nie wynosi zatem", answer="odpowiedź|odpowiedzią|wynik",
        is_="to|jest|brzmi|wynosi", option="opcj[aą]|wariant", correct=r"poprawn\w|prawidłow\w|ostateczn\w|końcow\w",
        wrong=r"błędn\w|niepoprawn\w", question="pytanie|zadanie", note="uwaga|wyjaśnienie|sprawdzenie",
        mistake="poprawka|pomyliłe?a?m się|przepraszam", should_be="powinno być", minus="minus", not_="nie",
        choose="wybieram", verdict="werdykt|zwycięzca", tie="remis",
        no="nie", and_a_half="i pół", squared="do kwadratu", power="do potęgi", to="do",
    ),
    Language(
        "cs", common="tedy jsou není celkem takže", answer="odpověď|výsledek", is_="je|zní",
        option="možnost|varianta", correct="správn[áý]|konečn[áý]", wrong="špatn[áý]|nesprávn[áý]",
        question="otázka|úloha", note="poznámka|pozor|vysvětlení", mistake="oprava|spletl jsem se",
        should_be="má být", minus="m[ií]nus", not_="nikoliv?|ne", verdict="verdikt|vítěz", tie="remíza",
        no="ne", and_a_half="a půl", squared="na druhou", to="až",
    ),
    Language(
        "tr", common="bir ve için toplam olarak bu", answer="cevap|yanıt|cevabı|cevabım|sonuç", is_="şudur",
        option=r"seçene\w+|şık\w*", correct=r"doğru(?:dur)?|nihai|son", wrong=r"yanlış(?:tır)?",
        question="soru", note="dikkat|açıklama", mistake="düzeltme|hata yaptım", should_be="doğrusu",
        minus="eksi", is_not=r"değil\w*", verdict="karar|kazanan", tie="berabere|beraberlik", or_="ya da",
        no="hayır", and_a_half="buçuk", power="üzeri|üssü", to="ila",
    ),
    Language(
        "id", common="adalah yang dan jadi dengan", answer="jawaban|jawabannya|jawab|jawapan|hasilnya",
        is_="adalah|ialah|yaitu", option="pilihan|opsi", correct="(?:yang )?(?:benar|tepat)|akhir(?:nya)?",
        wrong="(?:yang )?salah", question="pertanyaan|soal", note="catatan|penjelasan|perhatian",
        mistake="koreksi|maaf", should_be="seharusnya", minus="negatif|minus", not_="bukan",
        verdict="putusan|keputusan|pemenang|kesimpulan", tie="seri|imbang",
        and_a_half="setengah", squared="kuadrat", power="pangkat", to="sampai|hingga",
    ),
    Language(
        "vi", common="là của và có vậy đáp", answer="đáp án|đáp số|câu trả lời|trả lời|kết quả", is_="là",
        option="phương án|lựa chọn", correct="đúng|chính xác|cuối cùng", wrong="sai",
        question="câu hỏi|bài toán", note="lưu ý|chú ý|giải thích", mistake="xin lỗi|tôi nhầm",
        should_be="phải là", minus="âm", not_="không phải(?: là)?", choose="(?<!lựa )chọn",
        verdict="phán quyết|kết luận", tie="hòa|hoà",
        and_a_half="rưỡi", squared="bình phương", power="mũ", to="đến",
    ),
    Language(
        "sw", common="ni kwa ya wa hivyo jumla", answer="jibu", is_="ni", option="chaguo",
        correct="sahihi|la mwisho", wrong="lisilo sahihi", question="swali", note="kumbuka|maelezo",
        mistake="samahani|nimekosea", should_be="inapaswa kuwa", minus="hasi", not_="si[oy]?o?",
        verdict="uamuzi|mshindi", tie="sare",
        and_a_half="na nusu", to="hadi",
    ),
)
# fmt: on
